import {
  applied,
  BUILT_IN_SOLVERS,
  type CommandOf,
  DEFAULT_POLICY,
  didYouMean,
  type ResultBody,
  SHARE,
} from '@berth/api';
import type { Plugins } from '@berth/engine';
import { ADMISSION_RULES, CONSTRAINTS, type Fleet } from '@berth/state';
import { cancelRebalance } from '../lifecycle/rebalances.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { checkMergedSize, mergePatch } from './merge-patch.ts';
import { warningsAboutClasses, warningsAboutLevels } from './unknown-names.ts';

/** A load can be above 1, but a limit this high was meant as a percentage. */
const UNLIKELY_LOAD = 10;

export type PluginNames = Record<keyof Plugins, ReadonlyArray<{ readonly name: string }>>;

export function setPolicy(
  command: CommandOf<'policy.set'>,
  plugins: PluginNames,
  transaction: Transaction,
): ResultBody {
  const message = unknownNameIn(command, plugins);
  if (message) return { status: 'invalid', reason: { code: 'invalid', message } };
  const policy = mergePatch(transaction.fleet.settings, command.policy);
  const refusal = checkMergedSize('the policy', policy);
  if (refusal) return refusal;
  transaction.putIfChanged({ ...transaction.state.get({ type: 'policy' }), type: 'policy', policy });
  const { policy: inForce, rebalances } = transaction.fleet;
  for (const each of rebalances.active)
    if (each.automatic && !inForce.autoRebalance) cancelRebalance(each, 'autoRebalance was switched off', transaction);
  return applied();
}

/** The likely slips in a change of the policy, such as a class or a level that the fleet lacks. */
export function warningsAboutPolicy({ policy }: CommandOf<'policy.set'>, fleet: Fleet): string[] {
  const spareLevel = policy.spare?.level ?? 'host';
  return [
    ...(['maxLoad', 'highLoad'] as const).flatMap((key) => {
      const load = policy[key] ?? 0;
      return load >= UNLIKELY_LOAD ? `${key} is a share, so ${load} means ${SHARE.write(load)}; write 0.8 for 80%` : [];
    }),
    ...warningsAboutClasses([policy.allocationRatios, policy.resourceWeights].flatMap(namesSetIn), fleet),
    ...warningsAboutLevels(policy.topologyLevels ?? [], 'that level has no effect', fleet),
    ...warningsAboutLevels(
      spareLevel === 'host' ? [] : [spareLevel],
      'spare room is kept only for single hosts',
      fleet,
    ),
  ];
}

function namesSetIn(values: object | null | undefined): string[] {
  return Object.entries(values ?? {}).flatMap(([name, value]) => (value === null ? [] : name));
}

/** Null is accepted under any name, so that the settings of a removed plugin can be cleared. */
function unknownNameIn({ policy }: CommandOf<'policy.set'>, plugins: PluginNames): string | undefined {
  const fields = [
    ['solver', policy.solver ? [policy.solver] : [], BUILT_IN_SOLVERS, plugins.solvers],
    ['costs', namesSetIn(policy.costs), Object.keys(DEFAULT_POLICY.costs), plugins.costs],
    ['constraints', namesSetIn(policy.constraints), [], plugins.constraints],
    ['rules', namesSetIn(policy.rules), [], [...plugins.queueOrders, ...plugins.admissions, ...plugins.victimRules]],
  ] as const;
  for (const [field, named, builtIn, fromPlugins] of fields) {
    const known = [...builtIn, ...fromPlugins.map(({ name }) => name)];
    const unknown = named.find((name) => !known.includes(name));
    if (unknown === undefined) continue;
    const alwaysOn = field === 'rules' ? ADMISSION_RULES : field === 'constraints' ? CONSTRAINTS : [];
    if (alwaysOn.some(({ name }) => name === unknown))
      return `policy.${field}: ${unknown} is built in, and always on; only a plugin's ${field.slice(0, -1)} can be switched`;
    return `policy.${field}: ${unknown} is not built in, nor in a --plugin of placement-state${didYouMean(unknown, known)}`;
  }
  return undefined;
}
