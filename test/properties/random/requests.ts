import { type Definition, definitionOf, type GroupRule, parseMessage } from '@berth/api';
import type { Rng } from '../../harness/rng.ts';
import { CAPABILITIES } from './providers.ts';
import { AGGREGATES } from './settings.ts';

const PATTERNS = [...CAPABILITIES, 'hw:*', 'hw:cpu:*'];

/** A group's name encodes its settings, so that no two requests define one group differently. */
export function randomGroup(random: Rng, soft = random.chance(0.25)): GroupRule {
  const policy = random.pick(['affinity', 'anti-affinity', 'anti-affinity', 'partition'] as const);
  const level = random.pick(['host', 'rack', 'feed', 'zone']);
  const max = policy === 'anti-affinity' ? random.between(1, 2) : 1;
  const partition = policy === 'partition' ? random.pick(['x', 'y']) : undefined;
  return { name: [policy, level, max, soft].join('-'), policy, level, max, soft, partition };
}

/** Each class comes from one tree or one pool, so the documented cost is unambiguous. */
export function randomFlavor(random: Rng): Definition {
  if (random.chance(0.06)) return { resources: { CUSTOM_GOLD: 1 } };
  const amounts = [
    ['MEMORY_MB', random.between(1, 3)],
    ['DISK_GB', random.between(1, 3)],
  ];
  const resources = { VCPU: random.between(1, 2), ...Object.fromEntries(random.subset(amounts, 0.5)) };
  const capabilities = random.chance(0.5) ? randomSelector(random, PATTERNS) : { prefer: [random.pick(PATTERNS)] };
  const gpu = { resources: { GPU: random.between(1, 2) }, count: random.between(1, 2), capabilities };
  return { resources, parts: random.chance(0.25) ? [gpu] : [] };
}

export function randomParts(random: Rng): Definition {
  const kinds = [
    { GPU: 1 },
    { GPU: 1 },
    { GPU: 2 },
    { VCPU: 2 },
    { VCPU: 1, MEMORY_MB: 2 },
    { DISK_GB: 2 },
    { DISK_GB: 3 },
    {},
  ];
  const parts = random.times(1, 3, (index) => ({
    name: `part${index}`,
    resources: random.pick(kinds) as Record<string, number>,
    count: index < 2 && random.chance(0.25) ? 2 : 1,
    capabilities: random.chance(0.25) ? randomSelector(random, PATTERNS) : { prefer: random.subset(PATTERNS, 0.2) },
  }));
  const names = parts.map(({ name }) => name);
  const needsHost = parts.some(({ resources }) => resources.GPU ?? resources.VCPU);
  const pooled = random.pick([{}, {}, {}, { DISK_GB: 1 }, { ADDRESS: 1 }]) as Record<string, number>;
  return {
    resources: { ...pooled, VCPU: needsHost && random.chance(0.7) ? 0 : 1 },
    parts,
    isolate: random.chance(0.3),
    sameSubtree: random.chance(0.4)
      ? random.times(1, 2, () => random.shuffle(names).slice(0, random.between(2, 3)))
      : [],
  };
}

/** Random host constraints and preferences, each included with the given probability. */
export function randomHostRules(random: Rng, providers: readonly string[], chance: number): Definition {
  const terms: Definition[] = [
    {
      capabilities: {
        ...(random.chance(0.6) && randomSelector(random, PATTERNS)),
        prefer: random.subset(PATTERNS, 0.3),
      },
    },
    { aggregates: randomSelector(random, AGGREGATES) },
    { topology: random.pick([{ zone: 'z1' }, { rack: 'r2' }]) as Record<string, string> },
    { hosts: { [random.pick(['only', 'except'])]: random.subset(providers, 0.5) } },
    { near: random.shuffle(providers).slice(0, random.between(1, 2)) },
    { tenant: random.pick(['acme', 'beta', 'other']) },
    { groups: [randomGroup(random)] },
  ];
  return Object.assign({}, ...random.subset(terms, chance));
}

/** Parses the definition as the services would, and throws if a generator produced an invalid boot. */
export function parseDefinition(...fields: Definition[]): Definition {
  const boot = parseMessage('requests', Object.assign({ type: 'boot', workload: 'w' }, ...fields));
  if (!boot.ok) throw new Error(boot.reason.message);
  return definitionOf(boot.message);
}

function randomSelector(random: Rng, names: readonly string[]) {
  const [one, other] = [random.pick(names), random.pick(names)];
  return random.pick([{ require: [one] }, { forbid: [one] }, { anyOf: [[one, other]] }]);
}
