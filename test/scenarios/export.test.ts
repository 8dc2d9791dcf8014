import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runUntilFirstExit } from '@berth/base';
import { exportScenario } from '@berth/gateway';
import { readScenario, runScenario, type Step, startVirtualCluster, stepsOf } from '@berth/simulator';
import { byName, type Fleet, LedgerFollower, labelOfWorkload, providerDocument, tenantDocument } from '@berth/state';
import { expect, test } from 'vitest';

const files = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
  .filter((file) => /^(hardware|priority|tenants|topology).*\.yaml$/.test(file))
  .sort();

async function play(steps: readonly Step[]) {
  const cluster = await startVirtualCluster();
  const failures: unknown[] = [];
  for await (const event of runScenario(steps, cluster)) {
    if (event.kind === 'failure' || (event.kind === 'result' && ['invalid', 'refused'].includes(event.result.status)))
      failures.push(event);
  }
  const follower = new LedgerFollower(cluster.log, cluster.context);
  await runUntilFirstExit(cluster.context, [
    (inner) => follower.follow(inner, 1000),
    (inner) => follower.catchUp(inner),
  ]);
  const { fleet } = follower.state;
  // The view renders documents from a few rows, and must give the same as the whole state.
  const trees = [...fleet.hosts.values(), ...fleet.pools.values()].sort(byName);
  expect(await cluster.providers()).toEqual(trees.map((tree) => providerDocument(tree, fleet)));
  await cluster.stop();
  return { fleet, failures, now: cluster.clock.now() };
}

function comparableStateOf({ fleet, now }: { fleet: Fleet; now: number }) {
  const nameOf = (key: string): string => Object.values(labelOfWorkload(key, fleet)).join(' of ');
  const secondsUntil = (time: number | undefined) => time && Math.ceil((time - now) / 1000);
  const workloads = [...fleet.workloads()];
  const instances = workloads.flatMap((workload) => [...workload.instances.values()]);
  const trees = [...fleet.hosts.values(), ...fleet.pools.values()].map((tree) => {
    const { inventory, capabilities, aggregates, topology, limits, down, children } = providerDocument(tree, fleet);
    const isOpen = !tree.root.unavailableReason && !tree.root.condition.cleaning;
    const isFlapping = tree.root.condition.flappingUntil !== undefined;
    const { formerProviders } = tree.report;
    const state = { isOpen, isFlapping, formerProviders };
    return [tree.name, { inventory, capabilities, aggregates, topology, limits, down, children, ...state }];
  });
  return {
    policy: fleet.policy,
    providers: Object.fromEntries(trees),
    placements: Object.fromEntries(
      instances.map(({ workload, instance, host, allocations, move }) => [
        `${nameOf(workload)} ${instance}`,
        { host, allocations, to: move?.host, endsIn: secondsUntil(fleet.endTimes.get(workload)) },
      ]),
    ),
    tenants: Object.fromEntries(
      [...fleet.tenants.set].map((each) => [each.name, { ...tenantDocument(each, fleet), share: 0 }]),
    ),
    bookings: Object.fromEntries(
      [...fleet.waits()]
        .filter(({ startAt }) => startAt !== undefined)
        .map(({ workload, startAt, reservation }) => [
          nameOf(workload),
          [secondsUntil(startAt), secondsUntil(fleet.endTimes.get(workload)), reservation?.places],
        ]),
    ),
    waiting: workloads.flatMap(({ waits }) => [...waits.values()].flatMap((wait) => wait.instances)).length,
  };
}

async function expectToRebuild(steps: readonly Step[]): Promise<void> {
  const live = await play(steps);
  const lines = [...exportScenario(live.fleet, live.now)].flat().map((step) => JSON.stringify(step));
  const copy = await play(stepsOf(lines.map((line) => ({ value: JSON.parse(line), where: line }))));
  expect(copy.failures).toEqual([]);
  expect(comparableStateOf(copy)).toEqual(comparableStateOf(live));
  expect(lines.join()).not.toContain('"spec"');
}

test('the export keeps a host flapping', async () => {
  const report = { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1 }, ttlSeconds: 5 };
  const outage = { type: 'sim.advance', seconds: 6 };
  await expectToRebuild(stepsOf([report, outage, report, outage, report].map((value) => ({ value, where: 'test' }))));
});

const hostOf = (provider: string, more: object = {}) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU: 8 },
  ...more,
});
const bootOf = (workload: string, VCPU: number, more: object) => ({
  type: 'boot',
  workload,
  tenant: 'ml',
  resources: { VCPU },
  ...more,
});

test.for<[string, object[]]>([
  [
    'work that ends as a booking starts, beside a host that is down and under a limit that was lowered',
    [
      hostOf('h1'),
      hostOf('h2'),
      hostOf('silent', { ttlSeconds: 1 }),
      { type: 'sim.advance', seconds: 100 },
      bootOf('before', 8, { durationSeconds: 3500, preemptible: false, count: 2 }),
      bootOf('demo', 8, { startAt: '2026-01-01T01:00:00Z', durationSeconds: 60, near: ['h2'] }),
      { type: 'sim.advance', seconds: 0.3 },
      { type: 'tenant.set', tenant: 'ml' },
      { type: 'tenant.set', tenant: 'company', limit: { VCPU: 1 } },
      { type: 'tenant.set', tenant: 'ml', parent: 'company', weight: 2 },
    ],
  ],
  [
    'a booking on its own host',
    [hostOf('h2'), bootOf('demo', 8, { startAt: '2026-01-01T01:00:00Z', durationSeconds: 60 }), hostOf('h1')],
  ],
  [
    "a gang that waits to restart, and keeps its room in its tenant's limit",
    [
      hostOf('h1'),
      hostOf('h2'),
      { type: 'tenant.set', tenant: 'ml', limit: { VCPU: 16 } },
      bootOf('train', 8, { count: 2, gang: true, durationSeconds: 600 }),
      bootOf('small', 1, { wait: true }),
      { type: 'provider.set', provider: 'h1', status: 'fenced' },
    ],
  ],
])('the export keeps %s', async ([, messages]) => {
  await expectToRebuild(stepsOf(messages.map((value) => ({ value, where: 'test' }))));
});

const read = (file: string) => readScenario([join(import.meta.dirname, file)]);

test.for(files)('the export of %s rebuilds its cell', async (file) => {
  await expectToRebuild(await read(file));
});

test.for([
  'core/silent-hosts.yaml',
  'priority/any-change-wakes.yaml',
  'priority/bare-metal-is-held-while-cleaned.yaml',
  'priority/drain-and-fence.yaml',
  'tenants/a-booking-is-kept.yaml',
  'tenants/a-gang-is-evicted-whole.yaml',
  'tenants/a-limit-is-hard.yaml',
  'tenants/each-tenant-has-its-own-names.yaml',
  'tenants/idle-quota-is-lent-and-taken-back.yaml',
  'topology/children-come-and-go.yaml',
])('the export of %s rebuilds its cell after every step', async (file) => {
  const steps = (await read(file)).flatMap((step) =>
    step.type === 'messages' ? step.messages.map((message) => ({ ...step, messages: [message] })) : step,
  );
  for (let done = 1; done < steps.length; done++) await expectToRebuild(steps.slice(0, done));
});
