import { type Definition, definitionOf, type GroupRule, parseMessage } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';
import { CAPABILITIES } from './providers.ts';
import { AGGREGATES } from './settings.ts';

const PATTERNS = [...CAPABILITIES, 'hw:*', 'hw:cpu:*'];

/** A group is named after its terms, so that no two requests contradict each other. */
export function randomGroup(dice: Dice, soft = dice.chance(0.25)): GroupRule {
  const policy = dice.pick(['affinity', 'anti-affinity', 'anti-affinity', 'partition'] as const);
  const level = dice.pick(['host', 'rack', 'feed', 'zone']);
  const max = policy === 'anti-affinity' ? dice.between(1, 2) : 1;
  const partition = policy === 'partition' ? dice.pick(['x', 'y']) : undefined;
  return { name: [policy, level, max, soft].join('-'), policy, level, max, soft, partition };
}

/** Each class comes from one tree or one pool, so the contract leaves no doubt about the cost. */
export function randomFlavor(dice: Dice): Definition {
  if (dice.chance(0.06)) return { resources: { CUSTOM_GOLD: 1 } };
  const amounts = [
    ['MEMORY_MB', dice.between(1, 3)],
    ['DISK_GB', dice.between(1, 3)],
  ];
  const resources = { VCPU: dice.between(1, 2), ...Object.fromEntries(dice.some(amounts, 0.5)) };
  const capabilities = dice.chance(0.5) ? randomSelector(dice, PATTERNS) : { prefer: [dice.pick(PATTERNS)] };
  const gpu = { resources: { GPU: dice.between(1, 2) }, count: dice.between(1, 2), capabilities };
  return { resources, parts: dice.chance(0.25) ? [gpu] : [] };
}

export function randomArrangement(dice: Dice): Definition {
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
  const parts = dice.times(1, 3, (index) => ({
    name: `part${index}`,
    resources: dice.pick(kinds) as Record<string, number>,
    count: index < 2 && dice.chance(0.25) ? 2 : 1,
    capabilities: dice.chance(0.25) ? randomSelector(dice, PATTERNS) : { prefer: dice.some(PATTERNS, 0.2) },
  }));
  const names = parts.map(({ name }) => name);
  const needsHost = parts.some(({ resources }) => resources.GPU ?? resources.VCPU);
  const pooled = dice.pick([{}, {}, {}, { DISK_GB: 1 }, { ADDRESS: 1 }]) as Record<string, number>;
  return {
    resources: { ...pooled, VCPU: needsHost && dice.chance(0.7) ? 0 : 1 },
    parts,
    isolate: dice.chance(0.3),
    sameSubtree: dice.chance(0.4)
      ? dice.times(1, 2, () => dice.shuffle(names).slice(0, dice.between(2, 3)))
      : [],
  };
}

/** Some rules and preferences about the host, each with the given chance. */
export function randomTerms(dice: Dice, providers: readonly string[], chance: number): Definition {
  const terms: Definition[] = [
    {
      capabilities: {
        ...(dice.chance(0.6) && randomSelector(dice, PATTERNS)),
        prefer: dice.some(PATTERNS, 0.3),
      },
    },
    { aggregates: randomSelector(dice, AGGREGATES) },
    { topology: dice.pick([{ zone: 'z1' }, { rack: 'r2' }]) as Record<string, string> },
    { hosts: { [dice.pick(['only', 'except'])]: dice.some(providers, 0.5) } },
    { near: dice.shuffle(providers).slice(0, dice.between(1, 2)) },
    { tenant: dice.pick(['acme', 'beta', 'other']) },
    { groups: [randomGroup(dice)] },
  ];
  return Object.assign({}, ...dice.some(terms, chance));
}

/** The definition as the services would see it. A generator that writes an invalid boot fails here. */
export function parsed(...fields: Definition[]): Definition {
  const boot = parseMessage('requests', Object.assign({ type: 'boot', workload: 'w' }, ...fields));
  if (!boot.ok) throw new Error(boot.reason.message);
  return definitionOf(boot.message);
}

function randomSelector(dice: Dice, names: readonly string[]) {
  const [one, other] = [dice.pick(names), dice.pick(names)];
  return dice.pick([{ require: [one] }, { forbid: [one] }, { anyOf: [[one, other]] }]);
}
