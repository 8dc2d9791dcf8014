import type { Definition, Result } from '@berth/api';
import { Auditor } from '@berth/audit';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { Rng } from '../harness/rng.ts';
import { type Demand, TenantRules } from './oracle/tenant-rules.ts';
import { CaseCounter } from './random/case-counter.ts';

/** For a longer search: HISTORY_SEED=7 HISTORY_RUNS=2000 */
const { HISTORY_SEED: firstSeed, HISTORY_RUNS: runs } = z
  .object({ HISTORY_SEED: z.coerce.number().default(1), HISTORY_RUNS: z.coerce.number().default(16) })
  .parse(process.env);

const TENANTS = ['red', 'blue', 'green'];
/** A run takes a few hundred. Evictions that go round without end would otherwise hang the test. */
const MAX_APPENDS = 2000;
const SECONDS = [10, 20, 30, 60, 120];

const host = (provider: string, VCPU: number) => ({ type: 'provider.inventory', provider, inventory: { VCPU } });
const policy = (settings: object) => ({ type: 'policy.set', policy: settings });
const boot = (workload: string, VCPU: number, more: object) => ({
  type: 'boot',
  workload,
  resources: { VCPU },
  ...more,
});

type Step = { readonly type: string; readonly workload?: string; readonly seconds?: number } & Definition;

/** A cell that keeps its steps, so that a failure can be shown as a scenario. */
class Run {
  readonly auditor = new Auditor();
  readonly steps: Step[] = [];
  readonly rng: Rng;
  readonly cluster: VirtualCluster;
  #offset = 0;
  #appends = 0;

  constructor(rng: Rng, cluster: VirtualCluster) {
    this.rng = rng;
    this.cluster = cluster;
    const append = cluster.log.append.bind(cluster.log);
    cluster.log.append = (records) =>
      ++this.#appends > MAX_APPENDS ? Promise.reject(new Error('the cell does not come to rest')) : append(records);
  }

  async play<Fields extends Step>(step: Fields): Promise<Result | undefined> {
    this.steps.push(step);
    const result = await (step.type === 'sim.advance'
      ? this.cluster.advance(step.seconds ?? 0)
      : this.cluster.sendOne(step));
    for (const record of await readToEnd(this.cluster.log, at('ledger', this.#offset))) {
      this.auditor.apply(record);
      this.#offset = record.offset + 1;
    }
    expect(this.#appends, 'the cell does not come to rest').toBeLessThan(MAX_APPENDS);
    expect(this.auditor.violations()).toEqual([]);
    expect(result?.status).not.toBe('invalid');
    return result ?? undefined;
  }

  maybe<Value>(probability: number, value: Value): Value | undefined {
    return this.rng.chance(probability) ? value : undefined;
  }
}

async function forEachSeed(property: (run: Run) => Promise<void>): Promise<void> {
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const run = new Run(new Rng(seed), await startVirtualCluster({ seed }));
    try {
      await property(run);
    } catch (cause) {
      const scenario = run.steps.map((step) => `- ${JSON.stringify(step)}`).join('\n');
      throw new Error(`seed ${seed} fails after these steps:\n${scenario}`, { cause });
    } finally {
      await run.cluster.stop();
    }
  }
}

async function setUpFleet(run: Run): Promise<void> {
  const { rng } = run;
  await run.play(policy({ reserveAfterSeconds: rng.pick([0, 15, 3600]) }));
  for (const each of rng.times(1, 3, (index) => host(`h${index}`, rng.between(4, 8)))) await run.play(each);
  await run.play({ type: 'tenant.set', tenant: 'org', limit: { VCPU: rng.between(6, 16) } });
  for (const tenant of rng.subset(TENANTS, 0.9)) await run.play(randomSettings(tenant, run));
}

function randomSettings(tenant: string, run: Run) {
  const [quota, limit] = [{ VCPU: run.rng.between(0, 7) }, { VCPU: run.rng.between(4, 12) }];
  const parent = run.maybe(0.3, 'org');
  return { type: 'tenant.set', tenant, parent, quota: run.maybe(0.85, quota), limit: run.maybe(0.3, limit) };
}

function randomBoot(run: Run) {
  const { rng, steps, cluster } = run;
  const [isBooking, count] = [rng.chance(0.2), run.maybe(0.25, rng.between(2, 3))];
  return boot(`w${steps.length}`, rng.between(1, 4), {
    tenant: run.maybe(0.9, rng.pick(TENANTS)),
    count,
    gang: count && run.maybe(0.5, true),
    priority: run.maybe(0.5, rng.between(-1, 2)),
    preemptible: run.maybe(0.2, false),
    durationSeconds: run.maybe(isBooking ? 1 : 0.35, rng.pick(SECONDS)),
    startAt: isBooking ? new Date(cluster.clock.now() + 1000 * rng.pick(SECONDS)).toISOString() : undefined,
    wait: run.maybe(0.7, true),
  });
}

function randomStep(run: Run): Step {
  const { rng, auditor } = run;
  const { workload } = rng.pick([...auditor.state.all('workload')]) ?? {};
  if (workload === undefined || rng.chance(0.55)) return randomBoot(run);
  const { provider } = rng.pick([...auditor.state.all('provider')]);
  const advance = { type: 'sim.advance', seconds: rng.pick([5, 10, 20, 60]) };
  const status = { type: 'provider.set', provider, status: rng.pick(['fenced', 'enabled', 'enabled']) };
  const change = rng.pick([
    { durationSeconds: rng.pick(SECONDS) },
    { preemptible: rng.chance(0.3) },
    { priority: rng.between(-1, 2) },
    { count: rng.between(1, 3) },
  ]);
  return rng.pick<Step>([
    ...Array(4).fill(advance),
    ...Array(2).fill({ type: 'release', workload }),
    ...Array(2).fill({ type: 'update', workload, ...change }),
    rng.chance(0.5) ? status : randomSettings(rng.pick(TENANTS), run),
  ]);
}

function expectNothingOwed(demand: Demand, rules: TenantRules, cases: CaseCounter): void {
  const name = demand.wait?.workload ?? 'the refused boot';
  if (demand.definition.startAt !== undefined) return;
  const isAdmitted = rules.isAdmitted(demand);
  cases.add(isAdmitted ? 'admitted, without room' : 'not admitted');
  if (!isAdmitted) return;
  expect(rules.fitsFreeRoom(demand), `${name} fits in free room`).toBe(false);
  if (demand.count > 1 || !rules.isWithinQuota(demand)) return;
  cases.add('within its quota, without room');
  expect(rules.fitsByReclaiming(demand), `${name} fits in what others borrow`).toBe(false);
}

test('quotas are honoured, no wait is left beside free room, and bookings and durations keep their times', {
  timeout: runs * 2000,
}, async () => {
  const cases = new CaseCounter();
  await forEachSeed(async (run) => {
    const { auditor, cluster } = run;
    /** By workload: when a booking must start. */
    const promised = new Map<string | undefined, string | undefined>();
    await setUpFleet(run);
    for (let count = 0; count < 40; count++) {
      const step = randomStep(run);
      const result = await run.play(step);
      const now = cluster.clock.now();
      if (step.type === 'boot' && result?.status === 'booked') promised.set(step.workload, step.startAt);
      if (step.type === 'release') promised.delete(step.workload);
      if ('status' in step && step.status === 'fenced') promised.clear();
      for (const { workload, status, time, reason } of cluster.takeNotifications()) {
        if (reason?.message.includes('within its quota')) cases.add('a quota taken back');
        if (reason?.message.includes('needed for a booking')) cases.add('a booking that evicts');
        if (!promised.has(workload)) continue;
        expect({ workload, status, time }).toEqual({ workload, status: 'placed', time: promised.get(workload) });
        promised.delete(workload);
        cases.add('a booking that starts');
      }
      expect([...promised].filter(([, startAt]) => Date.parse(String(startAt)) <= now)).toEqual([]);
      expect([...auditor.state.all('workload')].filter(({ endsAt = Infinity }) => endsAt <= now)).toEqual([]);
      const rules = new TenantRules(auditor.state, now);
      const isRefused = step.type === 'boot' && result?.status === 'refused';
      for (const demand of [...rules.waits(), ...(isRefused ? [{ definition: step, count: step.count ?? 1 }] : [])])
        expectNothingOwed(demand, rules, cases);
    }
  });
  const wanted = ['not admitted', 'admitted, without room', 'within its quota, without room', 'a quota taken back'];
  expect(cases.rarerThan(5, [...wanted, 'a booking that starts', 'a booking that evicts'])).toEqual([]);
});

interface Wait {
  readonly workload: string;
  readonly tenant: string | undefined;
  readonly priority: number;
  readonly arrival: number;
}

interface Settings {
  readonly tenant: string;
  readonly parent?: string;
  readonly quota?: { VCPU: number };
  readonly weight: number;
}

/** The wait that docs/reference/tenants.md serves next. Each takes one VCPU. */
function nextWait(waits: readonly Wait[], placed: readonly Wait[], all: readonly Settings[]): Wait {
  const settingsOf = (name: string | undefined): Settings | undefined => all.find(({ tenant }) => tenant === name);
  const ownOf = ({ tenant }: Wait): Settings | undefined => settingsOf(tenant);
  const topOf = (wait: Wait): Settings | undefined => settingsOf(ownOf(wait)?.parent) ?? ownOf(wait);
  const keyOf = (wait: Wait): number[] => {
    const useAt = (level: typeof ownOf): number => placed.filter((each) => level(each) === level(wait)).length;
    const shares = [topOf, ownOf].map((level) => useAt(level) / (level(wait)?.weight ?? 1));
    return [Number(useAt(ownOf) >= (ownOf(wait)?.quota?.VCPU ?? 0)), -wait.priority, ...shares, wait.arrival];
  };
  const compare = (a: number[], b: number[]): number =>
    a.map((each, index) => each - (b[index] ?? 0)).find(Boolean) ?? 0;
  return waits.reduce((best, wait) => (compare(keyOf(wait), keyOf(best)) < 0 ? wait : best));
}

test('equal waits are served within quota first, then by priority, share and arrival', {
  timeout: runs * 2000,
}, async () => {
  await forEachSeed(async (run) => {
    const { rng, cluster } = run;
    await run.play(policy({ preemption: false, shareHalfLifeSeconds: 0 }));
    const weight = (): number => rng.pick([1, 1, 2, 4]);
    const settings: Settings[] = [
      { tenant: 'org', weight: weight() },
      ...rng.subset(TENANTS, 0.85).map((tenant) => {
        const quota = run.maybe(0.5, { VCPU: rng.between(0, 3) });
        return { tenant, parent: run.maybe(0.4, 'org'), quota, weight: weight() };
      }),
    ];
    for (const each of settings) await run.play({ type: 'tenant.set', ...each });
    let waits = rng.times(8, 14, (arrival): Wait => {
      const priority = rng.chance(0.2) ? 1 : 0;
      return { workload: `w${arrival}`, tenant: run.maybe(0.85, rng.pick(TENANTS)), priority, arrival };
    });
    for (const { workload, tenant, priority } of waits)
      await run.play(boot(workload, 1, { tenant, priority, wait: true }));
    const placed: Wait[] = [];
    while (waits.length > 0) {
      const expected = rng.times(1, Math.min(3, waits.length), () => {
        const next = nextWait(waits, placed, settings);
        waits = waits.filter((wait) => wait !== next);
        placed.push(next);
        return next.workload;
      });
      await run.play(host(`h${run.steps.length}`, expected.length));
      expect(
        cluster
          .takeNotifications()
          .map(({ workload }) => workload)
          .sort(),
      ).toEqual(expected.sort());
    }
  });
});
