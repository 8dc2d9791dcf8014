import type { Auditor } from '@berth/audit';
import type { Clock } from '@berth/base';
import { workloadNameOf } from '@berth/state';
import type { Rng } from '../../harness/rng.ts';
import { type MessageType, PROFILES, type Profile } from './traffic-profiles.ts';

export type Message = { readonly type: string } & Readonly<Record<string, unknown>>;
type Fields = Record<string, unknown>;

const HOSTS = ['h1', 'h2', 'h3', 'h4'];
const NODE = 'node';
const SPARE_NAME = 'renamed';
const POOLS = ['pool1', 'pool2'];
const WORKLOADS = [...'abcdefghij'];
const TENANTS = ['red', 'blue', 'green', 'org'];
const RACER = 'racer';
const OUTCOMES = [{}, { outcome: 'succeeded' }, { outcome: 'failed', message: 'out of memory' }, { exitCode: 1 }];
const DURATIONS = [2, 10, 30, 50, 600];

/** Generates random messages for a fleet so small that they constantly conflict. */
export class Traffic {
  readonly #rng: Rng;
  /** The current state, so that reports can name instances that exist. */
  readonly #state: Auditor['state'];
  readonly #clock: Clock;
  readonly #profile: Profile;
  readonly #generators: Array<() => Message>;
  #sent = 0;
  #lastBoot: Message | undefined;

  constructor(rng: Rng, state: Auditor['state'], clock: Clock) {
    this.#clock = clock;
    this.#rng = rng;
    this.#state = state;
    this.#profile = rng.pick(PROFILES);
    this.#generators = Object.entries(this.#kinds()).flatMap(([type, [weight, fields]]) =>
      Array(this.#profile.weights[type as MessageType] ?? weight).fill(() => ({ type, ...fields() })),
    );
  }

  initialMessages(solver: string): Message[] {
    return [
      // The solver budget is in real time, so it is set too high to matter.
      { type: 'policy.set', policy: { ...this.#policy(), ...this.#profile.policy, solver, solverBudgetMs: 600_000 } },
      { type: 'aggregate.set', aggregate: 'storage1', providers: ['h2', 'h3', 'h4', 'pool1'] },
      { type: 'aggregate.set', aggregate: 'storage2', providers: ['h1', 'h2', 'h3', 'pool2'] },
      ...[...HOSTS, NODE, ...POOLS].map((name) => ({ type: 'provider.inventory', ...this.#inventory(name) })),
      ...(this.#profile.setUp ?? []),
      { type: 'tenant.set', tenant: RACER, limit: { VCPU: 1 } },
      ...this.#rng
        .subset(TENANTS.toReversed(), this.#profile.tenants)
        .map((tenant) => ({ type: 'tenant.set', ...this.#tenantSettings(tenant) })),
    ];
  }

  /** Boots that are sent at once, and of which their tenant's limit admits only one. */
  racingBoots(): Message[] {
    const names = this.#rng.chance(this.#profile.tenants) ? WORKLOADS.slice(0, 4) : [];
    return names.map((workload) => ({ type: 'boot', workload, tenant: RACER, resources: { VCPU: 1 } }));
  }

  next(): Message {
    const id = this.#maybe(0.8, `m${++this.#sent}`);
    if (this.#sent <= this.#profile.firstBoots) return { id, type: 'boot', ...this.#boot() };
    // Another tenant uses the same name and id.
    if (this.#lastBoot?.tenant && this.#rng.chance(0.05)) return { ...this.#lastBoot, tenant: this.#rng.pick(TENANTS) };
    const message = { id, ...(this.#agentReport() ?? this.#rng.pick(this.#generators)()) };
    if (message.type === 'boot') this.#lastBoot = message;
    return message;
  }

  /** Pending stops and moves are brief and rare, so the agents report on them more often than on other instances. */
  #agentReport(): Message | undefined {
    const rng = this.#rng;
    if (this.#pendingStops().length > 0 && rng.chance(0.2)) return { type: 'instance.stopped', ...this.#stop() };
    if (![...this.#state.all('instance')].some(({ move }) => move) || !rng.chance(0.25)) return undefined;
    return { type: rng.pick(['instance.started', 'instance.failed']), ...this.#instance() };
  }

  /** For each message type, its relative frequency and a generator of its fields. */
  #kinds(): Record<MessageType, [number, () => Fields]> {
    const rng = this.#rng;
    const host = (): string => rng.pick(HOSTS);
    const provider = (): string => rng.pick([...HOSTS, NODE, ...POOLS]);
    const request = (): Fields => ({ ...this.#workload(), dryRun: this.#maybe(0.05, true) });
    const batch = (): Fields => ({
      boots: rng.times(0, 5, () => (rng.chance(0.05) ? { count: -1 } : this.#boot())),
      dryRun: this.#maybe(0.1, true),
    });
    return {
      boot: [26, () => ({ ...this.#boot(), dryRun: this.#maybe(0.05, true) })],
      batch: [5, batch],
      release: [12, () => ({ ...request(), instances: this.#maybe(0.3, [rng.between(0, 2)]) })],
      resize: [5, () => ({ ...request(), resources: this.#resources() })],
      move: [5, () => ({ ...request(), instance: this.#maybe(0.5, 0), to: this.#maybe(0.3, host()) })],
      update: [5, () => ({ ...request(), ...this.#update() })],
      rebalance: [3, () => ({ goal: rng.pick(['pack', 'spread', 'load']), dryRun: this.#maybe(0.1, true) })],
      'rebalance.cancel': [1, () => ({ tenant: this.#maybe(0.5, rng.pick(TENANTS)) })],
      'provider.inventory': [4, () => this.#inventory(provider())],
      'provider.heartbeat': [
        3,
        () => ({ provider: host(), ioOps: rng.between(0, 2), load: { cpu: rng.pick([0.1, 0.9]) } }),
      ],
      'provider.capabilities': [
        1,
        () => ({ provider: host(), source: 's', capabilities: rng.subset(['disk:ssd'], 0.6) }),
      ],
      'provider.agent': [1, () => ({ provider: host(), machineId: `machine-${host()}` })],
      'provider.cleaned': [2, () => ({ provider: NODE })],
      'instance.started': [7, () => this.#instance()],
      'instance.stopped': [1, () => this.#moveSource() ?? this.#stop()],
      'instance.finished': [2, () => ({ ...this.#instance(), ...rng.pick(OUTCOMES) })],
      'instance.failed': [3, () => this.#instance()],
      'provider.set': [
        5,
        () => (rng.chance(0.05) ? { provider: host(), machineId: `machine-${host()}` } : this.#statusChange(provider)),
      ],
      'provider.rename': [1, () => this.#renaming(provider())],
      'provider.delete': [1, () => ({ provider: provider() })],
      'aggregate.set': [
        2,
        () => ({ aggregate: 'tuned', providers: rng.subset(HOSTS, 0.5), metadata: this.#metadata() }),
      ],
      'aggregate.delete': [1, () => ({ aggregate: 'tuned' })],
      'policy.set': [2, () => ({ policy: this.#policy() })],
      'tenant.set': [1, () => this.#tenantSettings(rng.pick(TENANTS))],
      'tenant.delete': [1, () => ({ tenant: rng.pick(TENANTS) })],
      'fleet.apply': [2, () => this.#fleetApply(provider)],
      'workload.adopt': [1, () => this.#adoption(host())],
    };
  }

  #boot(): Fields {
    const rng = this.#rng;
    const { metal, devices, grouped, groups, tenants, gangs, durations, bookings } = this.#profile;
    const [isMetal, isGang, isBooking] = [rng.chance(metal), rng.chance(gangs), rng.chance(bookings)];
    const start = this.#clock.now() + 1000 * rng.pick([-1, 1, 3, 10, 30, 300]);
    return {
      workload: rng.pick(WORKLOADS),
      resources: isMetal ? { CUSTOM_GOLD: 1 } : this.#resources(),
      count: this.#maybe(isMetal ? 0 : isGang ? 0.9 : 0.35, rng.between(2, 3)),
      tenant: this.#maybe(tenants, rng.pick(TENANTS)),
      gang: isGang || undefined,
      durationSeconds: this.#maybe(isBooking ? 1 : durations, rng.pick(DURATIONS)),
      startAt: isBooking ? new Date(start).toISOString() : undefined,
      parts: this.#maybe(isMetal ? 0 : devices, [{ resources: { GPU: 1 }, count: rng.pick([1, 1, 2]) }]),
      groups: this.#maybe(grouped, [{ ...rng.pick(groups), maxMoving: this.#maybe(0.2, rng.between(1, 2)) }]),
      maxMoving: this.#maybe(0.2, 1),
      capabilities: this.#maybe(0.05, { require: ['disk:ssd'] }),
      priority: this.#priority(),
      preemptible: this.#maybe(this.#profile.fixed ?? 0.1, false),
      wait: rng.pick([undefined, true, true, 20]),
    };
  }

  #update(): Fields {
    const rng = this.#rng;
    const durationSeconds = this.#maybe(this.#profile.durations, rng.pick(DURATIONS));
    if (durationSeconds !== undefined && rng.chance(0.7)) return { durationSeconds };
    const [count, preemptible] = [this.#maybe(0.7, rng.between(0, 4)), this.#maybe(0.2, rng.chance(0.3))];
    return { count, preemptible, durationSeconds, priority: this.#priority() };
  }

  /** Most parents are `org`. The others may be missing, or close a cycle. */
  #tenantSettings(tenant: string): Fields {
    const rng = this.#rng;
    const amounts = (min: number, max: number): Fields => ({
      VCPU: rng.chance(0.9) ? rng.between(min, max) : null,
      GPU: this.#maybe(0.3, rng.between(0, 3)),
      DISK_GB: this.#maybe(0.2, rng.between(min, max)),
    });
    return {
      tenant,
      parent: this.#maybe(tenant === 'org' ? 0.1 : 0.5, rng.pick(['org', 'org', 'org', rng.pick(TENANTS), null])),
      quota: this.#maybe(0.7, amounts(0, 8)),
      limit: this.#maybe(0.6, amounts(3, 10)),
      weight: this.#maybe(0.3, rng.pick([0.5, 2, null])),
    };
  }

  #resources(): Fields {
    return { VCPU: this.#rng.between(1, 3), DISK_GB: this.#maybe(this.#profile.disks, this.#rng.between(1, 3)) };
  }

  /** Its later changes often fail, which undoes the earlier ones. */
  #fleetApply(provider: () => string): Fields {
    const rng = this.#rng;
    const changes = [
      { type: 'provider.delete', provider: provider() },
      { type: 'provider.inventory', ...this.#inventory(provider()), machineId: undefined },
      { type: 'provider.set', provider: provider(), status: rng.pick(['enabled', 'disabled']), reason: 'in git' },
      { type: 'aggregate.set', aggregate: 'tuned', providers: rng.subset(HOSTS, 0.5), metadata: this.#metadata() },
      { type: 'policy.set', policy: this.#policy() },
      { type: 'tenant.delete', tenant: rng.pick(TENANTS) },
      { type: 'tenant.set', ...this.#tenantSettings(rng.pick(TENANTS)) },
    ];
    return { owner: rng.pick(['a', 'b']), adopt: rng.chance(0.5), changes: rng.subset(changes, 0.5) };
  }

  #inventory(provider: string): Fields {
    const rng = this.#rng;
    if (provider === NODE) return { provider, baremetal: 'gold', needsCleaning: rng.chance(0.5) };
    if (POOLS.includes(provider)) return { provider, shared: true, inventory: { DISK_GB: rng.between(3, 6) } };
    const rack = provider < 'h3' === rng.chance(0.9) ? 'r1' : 'r2';
    return {
      provider,
      machineId: this.#maybe(0.5, `machine-${rng.chance(0.8) ? provider : rng.pick(HOSTS)}`),
      inventory: { VCPU: { total: rng.between(3, 8), reserved: this.#maybe(0.2, 1) } },
      children: rng.times(0, 3, (index) => ({ provider: `${provider}/gpu${index}`, inventory: { GPU: 1 } })),
      topology: { rack, zone: `of-${rack}` },
      ttlSeconds: this.#maybe(this.#profile.silentHosts, rng.pick([3, 30])),
    };
  }

  #instance(): Fields {
    const all = [...this.#state.all('instance')].filter(isTraffic);
    const moving = all.filter(({ move }) => move);
    const found = this.#rng.pick(moving.length > 0 && this.#rng.chance(0.6) ? moving : all);
    const { workload = 'a', instance = 0 } = found ?? {};
    const { host = 'h1', claim } = (this.#rng.chance(0.8) && found?.move) || (found ?? {});
    return { provider: host, ...this.#named(workload), instance, claim: this.#maybe(0.8, claim) };
  }

  #moveSource(): Fields | undefined {
    const found = [...this.#state.all('instance')].find((each) => each.move && isTraffic(each));
    return (
      found && { provider: found.host, ...this.#named(found.workload), instance: found.instance, claim: found.claim }
    );
  }

  #pendingStops(): Fields[] {
    return [...this.#state.stopping].flatMap(({ provider, stopping = [] }) =>
      stopping.map(({ claim }) => ({ provider, claim })),
    );
  }

  #stop(): Fields {
    return this.#rng.pick(this.#pendingStops()) ?? { provider: 'h1', claim: 'c1' };
  }

  /** Mostly takes providers that are in use out of service, and puts others back. */
  #statusChange(anyProvider: () => string): Fields {
    const rng = this.#rng;
    const status = rng.pick(['enabled', 'enabled', 'draining', 'draining', 'draining', 'disabled', 'fenced']);
    const likely =
      status === 'enabled'
        ? [...this.#state.all('condition')].flatMap((each) => (each.status ? each.provider : []))
        : [...this.#state.all('instance')].flatMap(({ allocations }) => Object.keys(allocations));
    // The freshness probe needs its own host to stay enabled.
    const provider = (): string =>
      (rng.chance(0.8) && rng.pick(likely.filter((name) => name !== 'probe'))) || anyProvider();
    const step = rng.pick(['pending', 'draining', 'checking', 'done']);
    const fields = {
      status: step === 'pending' && rng.chance(0.2) ? undefined : status,
      deadlineSeconds: status === 'draining' && step !== 'pending' ? this.#maybe(0.3, rng.pick([0, 2, 20])) : undefined,
    };
    const maintenance = this.#maybe(fields.status ? 0.05 : 1, { run: 'patch', step, runner: rng.pick(['a', 'b']) });
    const named = rng.chance(0.2) ? { providers: rng.times(2, 3, provider) } : { provider: provider() };
    return { ...named, ...fields, maintenance };
  }

  /** One provider at a time has the spare name, and then takes one of the usual names, which may be in use. */
  #renaming(name: string): Fields {
    return this.#state.get('provider', SPARE_NAME)
      ? { provider: SPARE_NAME, to: name }
      : { provider: name, to: SPARE_NAME };
  }

  #adoption(host: string): Fields {
    return {
      workload: this.#rng.pick(WORKLOADS),
      tenant: this.#maybe(this.#profile.tenants, this.#rng.pick(TENANTS)),
      durationSeconds: this.#maybe(this.#profile.durations, this.#rng.pick(DURATIONS)),
      groups: this.#maybe(0.5, [this.#rng.pick(this.#profile.groups)]),
      placements: [{ instance: 0, host, allocations: { [host]: { VCPU: this.#rng.between(1, 4) } } }],
    };
  }

  #metadata(): Fields {
    const rng = this.#rng;
    return {
      cpu_allocation_ratio: rng.pick([null, 0.5, '1.5', 'none']),
      max_instances_per_host: rng.pick([null, 1, '3']),
      availability_zone: rng.pick([null, null, 'z']),
    };
  }

  #policy(): Fields {
    const choices = {
      strategy: ['pack', 'spread', 'dense'],
      overCapacity: ['shed', 'keep'],
      limitCapacity: [true, true, true, false],
      maxInstancesPerHost: [2, 3, null],
      maxIoOpsPerHost: [2, 3, null],
      maxLoad: [0.5, null],
      autoRebalance: [true, false],
      maxHostFailures: [2],
      startGraceSeconds: [5, 30],
      stopGraceSeconds: [0, 5, 30],
      maxMovesPerHost: [1, 2],
      moveTimeoutSeconds: [10, 60],
      reserveAfterSeconds: [0, 10],
      evacuateAfterSeconds: [10],
      shareHalfLifeSeconds: [0, 30],
    };
    const chosen = this.#rng.subset(Object.entries<unknown[]>(choices), 0.4);
    return Object.fromEntries(chosen.map(([key, values]) => [key, this.#rng.pick(values)]));
  }

  #workload(): Fields {
    const existing = [...this.#state.all('workload')].filter(isTraffic);
    return this.#named((this.#rng.chance(0.7) && this.#rng.pick(existing)?.workload) || this.#rng.pick(WORKLOADS));
  }

  /** Mostly with the workload's own tenant, and otherwise with none or another. */
  #named(key: string): Fields {
    const own = this.#state.get('workload', key)?.definition.tenant;
    const tenant = this.#rng.chance(0.8) ? own : this.#maybe(0.3, this.#rng.pick(TENANTS));
    return { workload: workloadNameOf(key), tenant };
  }

  #priority(): number | undefined {
    return this.#maybe(0.6, this.#rng.between(-1, 2));
  }

  #maybe<Value>(probability: number, value: Value): Value | undefined {
    return this.#rng.chance(probability) ? value : undefined;
  }
}

/** The other workloads are the freshness probe's. */
function isTraffic({ workload }: { workload: string }): boolean {
  return WORKLOADS.includes(workloadNameOf(workload));
}
