import type { Definition, GroupRule } from '@berth/api';
import type { VirtualService } from '@berth/simulator';
import fc from 'fast-check';

type Message = { readonly type: string } & Readonly<Record<string, unknown>>;

/** `pick` indexes whatever exists when the event is played, so that a shrunk history stays valid. */
export type Event =
  | { readonly kind: 'send'; readonly messages: readonly Message[] }
  | { readonly kind: 'report'; readonly type: string; readonly pick: number }
  | { readonly kind: 'repeat-report'; readonly pick: number }
  // The agents confirm every instance that is starting or moving.
  | { readonly kind: 'ack' }
  | { readonly kind: 'advance'; readonly seconds: number }
  | { readonly kind: 'restart'; readonly service: VirtualService; readonly seconds: number };

/** What a history may contain besides flat hosts and plain boots. */
export type Feature = 'groups' | 'pool' | 'devices' | 'baremetal' | 'changing trees';

const HOSTS = ['h1', 'h2', 'h3', 'h4'];
const WORKLOADS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const GROUPS: GroupRule[] = [
  { name: 'apart', policy: 'anti-affinity' },
  { name: 'two-a-rack', policy: 'anti-affinity', level: 'rack', max: 2 },
  { name: 'one-rack', policy: 'affinity', level: 'rack' },
  { name: 'one-host', policy: 'affinity' },
  { name: 'sides', policy: 'partition', level: 'rack', partition: 'x' },
  { name: 'sides', policy: 'partition', level: 'rack', partition: 'y' },
];

const between = (min: number, max: number) => fc.noBias(fc.integer({ min, max }));
const oneOf = <const Value>(...values: Value[]) => fc.noBias(fc.constantFrom(...values));
const weighted = <Value>(...choices: Array<[number, fc.Arbitrary<Value>]>) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
/** Generates `value` one time in `odds`, and otherwise undefined. */
const rarely = <Value>(odds: number, value: fc.Arbitrary<Value>) =>
  weighted<Value | undefined>([odds - 1, fc.constant(undefined)], [1, value]);
const record = <Shape>(fields: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> }) =>
  fc.record(fields, { noNullPrototype: true });
const message = (type: string, fields: Record<string, fc.Arbitrary<unknown>>): fc.Arbitrary<Message> =>
  record(fields).map((values) => JSON.parse(JSON.stringify({ type, ...values })));

const host = oneOf(...HOSTS);
const workload = oneOf(...WORKLOADS);
const priority = between(-1, 3);

/** Generates a small fleet, followed by random events. */
export function histories(features: readonly Feature[]): fc.Arbitrary<Event[]> {
  const boots = fc.tuple(...WORKLOADS.slice(0, 5).map((name) => bootOf(oneOf(name), features)));
  const events = fc.array(eventWith(features), { maxLength: 70, size: 'max' });
  return fc
    .tuple(fleetWith(features), boots, fc.noBias(events))
    .map(([fleet, first, rest]) => [
      ...[...fleet, ...first].map((each): Event => ({ kind: 'send', messages: [each] })),
      ...rest,
    ]);
}

function fleetWith(features: readonly Feature[]): fc.Arbitrary<Message[]> {
  const shared = { type: 'aggregate.set', aggregate: 'storage', providers: ['h1', 'h2', 'h3', 'pool'] };
  const node = (provider: string) => ({ type: 'provider.inventory', provider, baremetal: 'gold' });
  return fc.tuple(
    message('policy.set', { policy: record({ overCapacity: oneOf('keep', 'shed') }) }),
    policyChange,
    ...HOSTS.slice(0, 3).map((name) => inventoryOf(name, features)),
    ...(features.includes('pool') ? [poolInventory, fc.constant(shared)] : []),
    ...(features.includes('baremetal') ? [{ ...node('m1'), needsCleaning: true }, node('m2')] : []).map((each) =>
      fc.constant(each),
    ),
  );
}

function eventWith(features: readonly Feature[]): fc.Arbitrary<Event> {
  const any = weighted([2, requestWith(features)], [1, changeWith(features)]);
  const type = oneOf('instance.failed', 'instance.failed', 'instance.started', 'instance.finished');
  const service = oneOf('placement-state', 'scheduler');
  return weighted<Event>(
    [24, record({ kind: oneOf('send'), messages: fc.tuple(any) })],
    [3, record({ kind: oneOf('send'), messages: fc.array(any, { minLength: 2, maxLength: 5 }) })],
    [4, record({ kind: oneOf('report'), type, pick: between(0, 30) })],
    [1, record({ kind: oneOf('repeat-report'), pick: between(0, 30) })],
    [2, record({ kind: oneOf('ack') })],
    [3, record({ kind: oneOf('advance'), seconds: oneOf(20, 130, 310, 700) })],
    [1, record({ kind: oneOf('restart'), service, seconds: oneOf(0, 400) })],
  );
}

function resourcesWith(features: readonly Feature[]): fc.Arbitrary<object> {
  return record({
    VCPU: oneOf(1, 1, 2, 2, 3, 4),
    MEMORY_MB: rarely(2, between(1, 4)),
    ...(features.includes('pool') && { DISK_GB: oneOf(undefined, 1, 2, 4) }),
  });
}

function bootOf(name: fc.Arbitrary<string>, features: readonly Feature[]): fc.Arbitrary<Message> {
  const terms = {
    workload: name,
    priority,
    count: rarely(2, between(2, 3)),
    wait: oneOf<boolean | number>(true, true, false, 200),
    preemptible: rarely(8, oneOf(false)),
    movable: rarely(8, oneOf(false)),
  };
  const parts: Definition['parts'][] = [[{ resources: { GPU: 1 } }], [{ resources: { GPU: 1 }, count: 2 }]];
  const boot = message('boot', {
    ...terms,
    resources: resourcesWith(features),
    hosts: rarely(6, record({ only: fc.tuple(host) })),
    ...(features.includes('groups') && { groups: oneOf(undefined, ...GROUPS.map((group) => [group])) }),
    ...(features.includes('devices') && { parts: rarely(2, oneOf(...parts)) }),
  });
  const onBareMetal = message('boot', { ...terms, resources: oneOf({ CUSTOM_GOLD: 1 }) });
  return weighted([3, boot], [features.includes('baremetal') ? 1 : 0, onBareMetal]);
}

function requestWith(features: readonly Feature[]): fc.Arbitrary<Message> {
  const instance = between(0, 2);
  return weighted(
    [6, bootOf(workload, features)],
    [3, message('release', { workload, instances: rarely(3, fc.tuple(instance)) })],
    [2, message('resize', { workload, resources: resourcesWith(features) })],
    [2, message('move', { workload, instance: rarely(2, instance), to: rarely(3, host) })],
    [
      2,
      message('update', {
        workload,
        count: rarely(2, between(0, 4)),
        priority: rarely(2, priority),
        preemptible: rarely(4, fc.boolean()),
        movable: rarely(4, fc.boolean()),
      }),
    ],
  );
}

function changeWith(features: readonly Feature[]): fc.Arbitrary<Message> {
  const status = oneOf('enabled', 'enabled', 'enabled', 'draining', 'draining', 'disabled', 'fenced');
  const provider = oneOf(
    ...HOSTS,
    ...(features.includes('pool') ? ['pool'] : []),
    ...(features.includes('devices') ? ['h1/gpu0'] : []),
    ...(features.includes('baremetal') ? ['m1'] : []),
  );
  const load = record({ cpu: oneOf(0.1, 0.9) });
  return weighted(
    [6, message('provider.set', { provider, status })],
    [4, host.chain((name) => inventoryOf(name, features))],
    [features.includes('pool') ? 1 : 0, poolInventory],
    [features.includes('baremetal') ? 2 : 0, message('provider.cleaned', { provider: oneOf('m1') })],
    [1, message('provider.heartbeat', { provider: host, ioOps: between(0, 2), load })],
    [2, policyChange],
  );
}

function inventoryOf(name: string, features: readonly Feature[]): fc.Arbitrary<Message> {
  const gpus = (count: number) =>
    Array.from({ length: count }, (_, index) => ({ provider: `${name}/gpu${index}`, inventory: { GPU: 1 } }));
  const common = { provider: oneOf(name), topology: oneOf({ rack: name < 'h3' ? 'r1' : 'r2' }) };
  const flat = message('provider.inventory', {
    provider: common.provider,
    inventory: record({ VCPU: between(2, 8), MEMORY_MB: between(3, 8) }),
    topology: common.topology,
    ttlSeconds: rarely(6, oneOf(300)),
    ...(features.includes('devices') && { children: oneOf(2, 2, 1, 0).map(gpus) }),
  });
  if (!features.includes('changing trees')) return flat;
  const node = (index: number) =>
    record({
      provider: oneOf(`${name}/numa${index}`),
      inventory: record({ VCPU: between(1, 3), MEMORY_MB: between(1, 3) }),
      capabilities: oneOf(['hw:numa:node']),
      children: oneOf(index, index + 3).map((number) => gpus(number + 1).slice(-1)),
    });
  const children = fc.tuple(node(0), node(1));
  return weighted([1, flat], [3, message('provider.inventory', { ...common, children })]);
}

const poolInventory = message('provider.inventory', {
  provider: oneOf('pool'),
  shared: oneOf(true),
  inventory: record({ DISK_GB: between(3, 10) }),
});

const policyChange = message('policy.set', {
  policy: record({
    overCapacity: rarely(4, oneOf('shed', 'keep')),
    strategy: rarely(4, oneOf('pack', 'spread')),
    maxInstancesPerHost: rarely(3, oneOf(2, 3, null)),
    maxIoOpsPerHost: rarely(4, oneOf(2, 3, null)),
    maxLoad: rarely(6, oneOf(0.5, null)),
    maxMovesPerHost: rarely(4, between(1, 2)),
    maxHostFailures: rarely(4, between(1, 2)),
    moveTimeoutSeconds: rarely(3, oneOf(100, 600)),
    reserveAfterSeconds: rarely(3, oneOf(10, 100)),
    evacuateAfterSeconds: rarely(4, oneOf(100)),
    preemption: rarely(12, fc.boolean()),
    limitCapacity: rarely(12, fc.boolean()),
  }),
});
