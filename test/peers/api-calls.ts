// Random calls of Placement's API, over so few names that they collide, conflict and run out of capacity.
import type { Rng } from '../harness/rng.ts';
import { uuidOf } from './fleet.ts';

export interface Call {
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** The route, for the report. */
  readonly kind: string;
  readonly path: string;
  readonly version: number;
  readonly body?: unknown;
}

/** What the client has last read. */
export interface Known {
  readonly providers: Map<string, { generation: number; classes: string[] }>;
  readonly consumers: Map<string, number>;
  /** The consumers to choose from. */
  readonly consumerUuids: string[];
}

const PROVIDERS = Array.from({ length: 8 }, (_, index) => uuidOf(`provider-${index}`));
const NAMES = Array.from({ length: 14 }, (_, index) => (index < 12 ? `node-${index}` : `node-0/${index}`));
const AGGREGATES = ['a', 'b', 'c'].map(uuidOf);
const CUSTOM = ['CUSTOM_A', 'CUSTOM_B__C'];
const CLASSES = ['VCPU', 'DISK_GB', 'VGPU', ...CUSTOM];
const TRAITS = ['HW_CPU_X86_AVX2', 'MISC_SHARES_VIA_AGGREGATE', 'COMPUTE_STATUS_DISABLED', ...CUSTOM];
const PROJECTS = ['project-1', 'project-2'];
const USERS = ['user-1', 'user-2'];
const TYPES = ['INSTANCE', 'MIGRATION'];

export function randomCall(rng: Rng, known: Known): Call {
  const version = rng.chance(0.6) ? 39 : rng.between(0, 39);
  const existing = [...known.providers.keys()];
  const provider = (): string => rng.pick(existing.length > 0 && rng.chance(0.95) ? existing : PROVIDERS);
  const generationOf = (uuid: string): number =>
    (known.providers.get(uuid)?.generation ?? 0) + Number(rng.chance(0.08));
  const sometimes = (fields: object, probability = 0.3): object => (rng.chance(probability) ? fields : {});
  const from = (first: number, fields: object): object => (version >= first || rng.chance(0.02) ? fields : {});
  const byKey = (keys: string[], value: (key: string) => unknown) =>
    Object.fromEntries(keys.map((key) => [key, value(key)]));
  const inventory = (): object => ({
    total: rng.pick([4, 10, 20, 100]),
    ...sometimes({ reserved: rng.pick([1, 4]) }),
    ...sometimes({ allocation_ratio: rng.pick([0, 0.5, 1.15, 2, 1 / 3]) }),
    ...sometimes({ min_unit: 2 }, 0.1),
    ...sometimes({ max_unit: rng.pick([1, 4]) }, 0.1),
    ...sometimes({ step_size: 2 }, 0.1),
  });
  const inventories = (uuid: string): object => ({
    resource_provider_generation: generationOf(uuid),
    inventories: byKey(rng.subset(CLASSES, 0.6), inventory),
  });
  const resources = (uuid: string): object => {
    const classes = known.providers.get(uuid)?.classes ?? [];
    const choices = classes.length > 0 && rng.chance(0.95) ? classes : CLASSES;
    return {
      resources: byKey(
        rng.times(1, 2, () => rng.pick(choices)),
        () => rng.pick([1, 2, 2, 4, 6]),
      ),
    };
  };
  const consumerBody = (uuid: string, isList = false): object => {
    const providers = rng.times(rng.chance(0.15) ? 0 : 1, 2, provider);
    const generation = rng.chance(0.08) ? rng.pick([null, 1]) : (known.consumers.get(uuid) ?? null);
    return {
      allocations: isList
        ? providers.map((each) => ({ resource_provider: { uuid: each }, ...resources(each) }))
        : byKey(providers, resources),
      ...from(8, { project_id: rng.pick(PROJECTS), user_id: rng.pick(USERS) }),
      ...from(28, { consumer_generation: generation }),
      ...from(38, { consumer_type: rng.pick(TYPES) }),
    };
  };
  const consumers = (): object =>
    byKey(
      rng.times(1, 3, () => rng.pick(known.consumerUuids)),
      consumerBody,
    );
  const parent = (): object => from(14, sometimes({ parent_provider_uuid: rng.chance(0.7) ? provider() : null }, 0.5));
  const filters = (): Record<string, string> => ({
    ...sometimes({ name: rng.pick(NAMES) }, 0.1),
    ...sometimes({ uuid: provider() }, 0.1),
    ...sometimes({ in_tree: provider() }),
    ...sometimes({ member_of: rng.pick(['', '!']) + rng.pick([rng.pick(AGGREGATES), `in:${AGGREGATES.slice(1)}`]) }),
    ...sometimes({ required: rng.pick([rng.pick(TRAITS), `!${rng.pick(TRAITS)}`, `in:${TRAITS.slice(0, 2)}`]) }),
    ...sometimes({ resources: `${rng.pick(CLASSES)}:${rng.between(1, 8)}` }),
  });

  const [uuid, consumer, name] = [provider(), rng.pick(known.consumerUuids), rng.pick(CLASSES)];
  const guard = { resource_provider_generation: generationOf(uuid) };
  const usageQuery = {
    project_id: rng.pick(PROJECTS),
    ...sometimes({ user_id: rng.pick(USERS) }),
    ...from(38, sometimes({ consumer_type: rng.pick([...TYPES, 'all', 'unknown']) }, 0.6)),
  };
  const aggregates = rng.subset(AGGREGATES, 0.4);
  const choices: Array<[weight: number, Call['method'], kind: string, body?: () => unknown]> = [
    [6, 'POST', '/resource_providers', () => ({ name: rng.pick(NAMES), uuid: rng.pick(PROVIDERS), ...parent() })],
    [6, 'PUT', '/resource_providers/P', () => ({ name: rng.pick(NAMES), ...parent() })],
    [2, 'DELETE', '/resource_providers/P'],
    [6, 'GET', '/resource_providers?F'],
    [8, 'PUT', '/resource_providers/P/inventories', () => inventories(uuid)],
    [3, 'POST', '/resource_providers/P/inventories', () => ({ resource_class: name, ...inventory() })],
    [1, 'DELETE', '/resource_providers/P/inventories'],
    [3, 'PUT', '/resource_providers/P/inventories/N', () => ({ ...guard, ...inventory() })],
    [1, 'DELETE', '/resource_providers/P/inventories/N'],
    [5, 'PUT', '/resource_providers/P/traits', () => ({ ...guard, traits: rng.subset(TRAITS, 0.3) })],
    [1, 'DELETE', '/resource_providers/P/traits'],
    [4, 'PUT', '/resource_providers/P/aggregates', () => (version >= 19 ? { ...guard, aggregates } : aggregates)],
    [16, 'PUT', '/allocations/C', () => consumerBody(consumer, version < 12)],
    [6, 'POST', '/allocations', consumers],
    [3, 'DELETE', '/allocations/C'],
    [
      6,
      'POST',
      '/reshaper',
      () => ({ inventories: byKey(rng.times(1, 2, provider), inventories), allocations: sometimes(consumers(), 0.8) }),
    ],
    [4, 'GET', '/usages?U'],
    [3, 'PUT', '/traits/X'],
    [1, 'DELETE', '/traits/X'],
    [3, 'PUT', '/resource_classes/X', () => (version < 7 ? { name: rng.pick(CUSTOM) } : undefined)],
    [1, 'DELETE', '/resource_classes/X'],
    [1, 'GET', '/traits?associated=true'],
    ...['', '/inventories', '/inventories/N', '/traits', '/aggregates', '/usages', '/allocations'].map(
      (rest): [number, 'GET', string] => [1, 'GET', `/resource_providers/P${rest}`],
    ),
    [2, 'GET', '/allocations/C'],
  ];
  const [, method, kind, body] = rng.pick(choices.flatMap((choice) => Array(choice[0]).fill(choice)));
  const values: Record<string, unknown> = {
    P: uuid,
    C: consumer,
    N: name,
    X: rng.pick([...CUSTOM, 'CUSTOM_UNUSED']),
    F: new URLSearchParams(withCustomNamesAlone(filters())),
    U: new URLSearchParams(usageQuery),
  };
  return { method, kind, version, path: kind.replace(/[A-Z]/g, (key: string) => String(values[key])), body: body?.() };
}

/** Placement notices an unknown name only if the filters before it leave a provider. Berth always answers 400. */
function withCustomNamesAlone(filters: Record<string, string>): Record<string, string> {
  const custom = Object.entries(filters).find(([, value]) => value.includes('CUSTOM_'));
  return custom ? Object.fromEntries([custom]) : filters;
}
