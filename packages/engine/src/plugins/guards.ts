// Wraps a plugin's rules and solvers, so that an exception or an invalid result fails only the current
// request, not the service.
import { inspect, types } from 'node:util';
import { describeIssues, type Reason } from '@berth/api';
import { type AdmissionRule, type Constraint, proposalSchema, type QueueOrder, type VictimRule } from '@berth/state';
import { z } from 'zod';
import type { Cost } from '../costs/costs.ts';
import type { PluginConstraint } from './plugin.ts';
import { InvalidPlanError, type Solver } from './solver-interface.ts';

/** Text from a plugin ends up in results and in the ledger, so its length is limited. */
const MAX_MESSAGE_LENGTH = 500;

export class PluginError extends Error {}

/** Converts a `PluginError` to a refusal reason, and rethrows any other error. */
export function reasonForPluginError(error: unknown): Reason {
  if (!(error instanceof PluginError)) throw error;
  return { code: 'plugin-error', message: error.message };
}

/** Returns undefined on a `PluginError`. Use it for background work, where there is no request to refuse. */
export function unlessPluginFails<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof PluginError) return undefined;
    throw error;
  }
}

export function guardConstraint(constraint: PluginConstraint): Constraint {
  const { name, kind = 'match', admits, shape, steady, words = () => `is allowed by ${name}` } = constraint;
  const guard = guardFor(`constraint ${name}`, constraint);
  return {
    name,
    kind,
    steady,
    admits: guard(admits, asBoolean),
    shape: shape && guard(shape, asShape),
    words: guard(words, asMessage),
  };
}

export function guardCost(cost: Cost): Cost {
  const { name, ofHost, ofPicks, shape, steady } = cost;
  const guard = guardFor(`cost ${name}`, cost);
  return {
    name,
    steady,
    ofHost: ofHost && guard(ofHost, asCost),
    ofPicks: ofPicks && guard(ofPicks, asCost),
    shape: shape && guard(shape, asShape),
  };
}

/** A wait whose key can't be computed has no request to refuse, so it goes last. */
export function guardQueueOrder(order: QueueOrder): QueueOrder {
  const key = guardFor(`queue order ${order.name}`, order)(order.key, asFiniteNumber);
  return { name: order.name, key: (...args) => unlessPluginFails(() => key(...args)) ?? Number.MAX_VALUE };
}

export function guardAdmission(rule: AdmissionRule): AdmissionRule {
  const asRefusal = (result: unknown): string | undefined => (result === undefined ? undefined : asMessage(result));
  return { name: rule.name, refusal: guardFor(`admission rule ${rule.name}`, rule)(rule.refusal, asRefusal) };
}

export function guardVictimRule(rule: VictimRule): VictimRule {
  const { name, allows, cost } = rule;
  const guard = guardFor(`victim rule ${name}`, rule);
  return { name, allows: allows && guard(allows, asBoolean), cost: cost && guard(cost, asCost) };
}

type Guard = <Args extends unknown[], Result>(
  method: (...args: Args) => unknown,
  check: (result: unknown) => Result,
) => (...args: Args) => Result;

/** Returns a function that wraps one method of a rule, so that any failure of it becomes a `PluginError`. */
function guardFor(label: string, rule: object): Guard {
  return (method, check) =>
    (...args) => {
      try {
        return check(forbidPromise(method.apply(rule, args)));
      } catch (cause) {
        const message = cause instanceof Error ? cause.message : describe(cause);
        throw new PluginError(`the plugin's ${label} failed: ${message.slice(0, MAX_MESSAGE_LENGTH)}`, { cause });
      }
    };
}

function forbidPromise(result: unknown): unknown {
  if (typeof result !== 'object' || !types.isPromise(result)) return result;
  // An unhandled rejection would end the process.
  result.catch(() => undefined);
  throw new Error('it gave a promise, but a rule must answer at once');
}

function asBoolean(result: unknown): boolean {
  if (typeof result === 'boolean') return result;
  throw new Error(`it gave ${describe(result)}, not true or false`);
}

function asCost(result: unknown): number {
  if (typeof result === 'number' && result >= 0 && result <= 1) return result;
  throw new Error(`it gave ${describe(result)}, not a number from 0 to 1`);
}

function asFiniteNumber(result: unknown): number {
  if (Number.isFinite(result)) return result as number;
  throw new Error(`it gave ${describe(result)}, not a finite number`);
}

function asMessage(result: unknown): string {
  if (typeof result === 'string') return result.slice(0, MAX_MESSAGE_LENGTH);
  throw new Error(`it gave ${describe(result)}, not a string`);
}

/**
 * JSON.stringify writes every Map and Set as {}, which would let different requests share cached results. It throws on
 * a bigint, which a hint may be.
 */
function asShape(result: unknown): string | undefined {
  return JSON.stringify(result, (_, value) => {
    if (typeof value === 'bigint') return `${value}n`;
    return value instanceof Map || value instanceof Set ? [...value] : value;
  });
}

/** Shows only an object's type, because the object may be a request with a secret `spec`. */
function describe(value: unknown): string {
  return inspect(value, { depth: -1 });
}

const planEntrySchema = z.array(proposalSchema).nullish();
const solutionSchema = z.object({
  plan: z.array(planEntrySchema.transform((proposals) => proposals ?? undefined)),
  gap: z.number().min(0).max(1).optional(),
});

/** Isolates the scheduler from changes that the solver makes to its arguments, and validates the solver's result. */
export function guardSolver(solver: Solver): Solver {
  return {
    name: solver.name,
    warmUp: solver.warmUp?.bind(solver),
    close: solver.close?.bind(solver),
    async solve(batch, greedy) {
      // A plan is matched to the jobs by index, so sorting them in place must fail.
      const jobs = Object.freeze(batch.jobs.map((job) => Object.freeze({ ...job })));
      const { data, error } = solutionSchema.safeParse(await solver.solve({ ...batch, jobs }, structuredClone(greedy)));
      if (error) throw new InvalidPlanError(`gave a malformed answer: ${describeIssues(error).message}`);
      return data;
    },
  };
}
