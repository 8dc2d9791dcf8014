import { pathToFileURL } from 'node:url';
import { BUILT_IN_SOLVERS, DEFAULT_POLICY, describeIssues, objectSchema } from '@berth/contracts';
import { CONSTRAINTS } from '@berth/fleet';
import { FatalError } from '@berth/runtime';
import { z } from 'zod';
import { guardSolver } from './guard-solver.ts';
import { guardConstraint, guardCost } from './guards.ts';
import type { Plugin, Plugins } from './plugin.ts';

/** A plugin can't be used. The message begins with its file. */
export class BadPlugin extends FatalError {}

const name = z
  .string()
  .regex(/^[a-z][\w-]{0,63}$/i, 'must be a letter, then up to 63 letters, digits, _ or -');
const method = z.custom((value) => typeof value === 'function', 'must be a function');
const optional = method.optional();
const steady = z.boolean().optional();

// A rule may keep what it likes beside its methods.
const schema = objectSchema({
  constraints: z
    .array(
      z.object({
        name,
        kind: z.enum(['match', 'room']).optional(),
        admits: method,
        shape: optional,
        steady,
        words: optional,
      }),
    )
    .optional(),
  costs: z
    .array(
      z
        .object({ name, ofHost: optional, ofPicks: optional, shape: optional, steady })
        .refine(({ ofHost, ofPicks }) => ofHost || ofPicks, 'needs ofHost or ofPicks')
        .refine(({ ofPicks, shape }) => shape || !ofPicks, 'has ofPicks, and so needs a shape'),
    )
    .optional(),
  solvers: z.array(z.object({ name, solve: method, warmUp: optional, close: optional })).optional(),
});

export async function loadPlugins(paths: readonly string[] = []): Promise<Plugins> {
  const exported = new Map<string, unknown>();
  for (const path of paths) {
    const module = await import(pathToFileURL(path).href).catch((error: unknown) => {
      throw new BadPlugin(
        `${path}: can't be loaded: ${String((error as Error)?.message ?? error).replace(/ imported from .*/, '')}`,
      );
    });
    exported.set(path, module.default);
  }
  return pluginsOf(exported);
}

/** Takes each plugin under the name of its file. */
export function pluginsOf(exported: ReadonlyMap<string, unknown>): Plugins {
  const taken = {
    constraints: new Set([...CONSTRAINTS.map((constraint) => constraint.name), 'suppliers', 'capacity']),
    costs: new Set(Object.keys(DEFAULT_POLICY.costs)),
    solvers: new Set(BUILT_IN_SOLVERS),
  };
  const plugins = [...exported].map(([file, given]) => {
    if (given === undefined) throw new BadPlugin(`${file}: has no default export`);
    const { error } = schema.safeParse(given);
    if (error)
      throw new BadPlugin(`${file}: its default export is no plugin: ${describeIssues(error).message}`);
    const plugin = given as Plugin;
    for (const kind of ['constraints', 'costs', 'solvers'] as const) {
      for (const { name } of plugin[kind] ?? []) {
        if (taken[kind].has(name) || name in {})
          throw new BadPlugin(`${file}: ${kind}: the name ${name} is taken`);
        taken[kind].add(name);
      }
    }
    return plugin;
  });
  return {
    constraints: plugins.flatMap(({ constraints = [] }) => constraints.map(guardConstraint)),
    costs: plugins.flatMap(({ costs = [] }) => costs.map(guardCost)),
    solvers: plugins.flatMap(({ solvers = [] }) => solvers.map(guardSolver)),
  };
}
