import { pathToFileURL } from 'node:url';
import { BUILT_IN_SOLVERS, DEFAULT_POLICY, describeIssues } from '@berth/api';
import { object as strictObject } from '@berth/api/fields';
import { FatalError } from '@berth/base';
import { ADMISSION_RULES, CONSTRAINTS } from '@berth/state';
import { z } from 'zod';
import { guardAdmission, guardConstraint, guardCost, guardQueueOrder, guardSolver, guardVictimRule } from './guards.ts';
import type { Plugin, Plugins } from './plugin.ts';

/** A plugin can't be loaded or is invalid. The message starts with its file name. */
export class InvalidPluginError extends FatalError {}

const name = z.string().regex(/^[a-z][\w-]{0,63}$/i, 'must be a letter, then up to 63 letters, digits, _ or -');
const method = z.custom((value) => typeof value === 'function', 'must be a function');
const optional = method.optional();
const steady = z.boolean().optional();
const kind = z.enum(['match', 'room']).optional();

// A rule may have properties of its own besides these.
const constraintSchema = z.object({ name, kind, admits: method, shape: optional, steady, words: optional });
const costSchema = z
  .object({ name, ofHost: optional, ofPicks: optional, shape: optional, steady })
  .refine(({ ofHost, ofPicks }) => ofHost || ofPicks, 'needs ofHost or ofPicks')
  .refine(({ ofPicks, shape }) => shape || !ofPicks, 'has ofPicks, and so needs a shape');
const victimRuleSchema = z
  .object({ name, allows: optional, cost: optional })
  .refine(({ allows, cost }) => allows || cost, 'needs allows or cost');
const solverSchema = z.object({ name, solve: method, warmUp: optional, close: optional });

const pluginSchema = strictObject({
  constraints: z.array(constraintSchema).optional(),
  costs: z.array(costSchema).optional(),
  solvers: z.array(solverSchema).optional(),
  queueOrders: z.array(z.object({ name, key: method })).optional(),
  admissions: z.array(z.object({ name, refusal: method })).optional(),
  victimRules: z.array(victimRuleSchema).optional(),
});

export async function loadPlugins(paths: readonly string[] = []): Promise<Plugins> {
  const exported = new Map<string, unknown>();
  for (const path of paths) {
    const module = await import(pathToFileURL(path).href).catch((error: unknown) => {
      throw new InvalidPluginError(
        `${path}: can't be loaded: ${String((error as Error)?.message ?? error).replace(/ imported from .*/, '')}`,
      );
    });
    exported.set(path, module.default);
  }
  return pluginsOf(exported);
}

/** Validates and guards the plugins. `exported` maps each file name to its default export. */
export function pluginsOf(exported: ReadonlyMap<string, unknown>): Plugins {
  // The policy switches these three kinds by name, so they share their names.
  const rules = new Set(ADMISSION_RULES.map((rule) => rule.name));
  const taken = {
    queueOrders: rules,
    admissions: rules,
    victimRules: rules,
    constraints: new Set([...CONSTRAINTS.map((constraint) => constraint.name), 'suppliers', 'capacity']),
    costs: new Set(Object.keys(DEFAULT_POLICY.costs)),
    solvers: new Set(BUILT_IN_SOLVERS),
  };
  const plugins = [...exported].map(([file, value]) => {
    if (value === undefined) throw new InvalidPluginError(`${file}: has no default export`);
    const { error } = pluginSchema.safeParse(value);
    if (error)
      throw new InvalidPluginError(`${file}: its default export is no plugin: ${describeIssues(error).message}`);
    const plugin = value as Plugin;
    for (const kind of Object.keys(taken) as Array<keyof Plugin>) {
      for (const { name } of plugin[kind] ?? []) {
        if (taken[kind].has(name) || name in {})
          throw new InvalidPluginError(`${file}: ${kind}: the name ${name} is taken`);
        taken[kind].add(name);
      }
    }
    return plugin;
  });
  return {
    constraints: plugins.flatMap(({ constraints = [] }) => constraints.map(guardConstraint)),
    costs: plugins.flatMap(({ costs = [] }) => costs.map(guardCost)),
    solvers: plugins.flatMap(({ solvers = [] }) => solvers.map(guardSolver)),
    queueOrders: plugins.flatMap(({ queueOrders = [] }) => queueOrders.map(guardQueueOrder)),
    admissions: plugins.flatMap(({ admissions = [] }) => admissions.map(guardAdmission)),
    victimRules: plugins.flatMap(({ victimRules = [] }) => victimRules.map(guardVictimRule)),
  };
}
