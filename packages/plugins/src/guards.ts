import { inspect, types } from 'node:util';
import type { Reason } from '@berth/contracts';
import type { Cost } from '@berth/engine';
import type { Constraint } from '@berth/fleet';
import type { PluginConstraint } from './plugin.ts';

/** What a plugin says ends up in results and in the ledger. */
const MOST_CHARACTERS = 500;

export class PluginError extends Error {}

/** The refusal for a request on which a plugin failed. Any other error is thrown on. */
export function reasonForPlugin(error: unknown): Reason {
  if (!(error instanceof PluginError)) throw error;
  return { code: 'plugin-error', message: error.message };
}

/** For work that nobody waits for an answer to. */
export function unlessPluginFails<Answer>(work: () => Answer): Answer | undefined {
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
    admits: guard(admits, asVerdict),
    shape: shape && guard(shape, asShape),
    words: guard(words, asWords),
  };
}

export function guardCost(cost: Cost): Cost {
  const { name, ofHost, ofPicks, shape, steady } = cost;
  const guard = guardFor(`cost ${name}`, cost);
  return {
    name,
    steady,
    ofHost: ofHost && guard(ofHost, asShare),
    ofPicks: ofPicks && guard(ofPicks, asShare),
    shape: shape && guard(shape, asShape),
  };
}

type Guard = <Given extends unknown[], Answer>(
  method: (...given: Given) => unknown,
  check: (answer: unknown) => Answer,
) => (...given: Given) => Answer;

function guardFor(label: string, rule: object): Guard {
  return (method, check) =>
    (...given) => {
      try {
        return check(atOnce(method.apply(rule, given)));
      } catch (cause) {
        const what = cause instanceof Error ? cause.message : describe(cause);
        throw new PluginError(`the plugin's ${label} failed: ${what.slice(0, MOST_CHARACTERS)}`, { cause });
      }
    };
}

function atOnce(answer: unknown): unknown {
  if (typeof answer !== 'object' || !types.isPromise(answer)) return answer;
  // Unheard, its rejection would end the process.
  answer.catch(() => undefined);
  throw new Error('it gave a promise, but a rule must answer at once');
}

function asVerdict(answer: unknown): boolean {
  if (typeof answer === 'boolean') return answer;
  throw new Error(`it gave ${describe(answer)}, not true or false`);
}

function asShare(answer: unknown): number {
  if (typeof answer === 'number' && answer >= 0 && answer <= 1) return answer;
  throw new Error(`it gave ${describe(answer)}, not a number from 0 to 1`);
}

function asWords(answer: unknown): string {
  if (typeof answer === 'string') return answer.slice(0, MOST_CHARACTERS);
  throw new Error(`it gave ${describe(answer)}, not a string`);
}

/** JSON has every map and set as {}, which would let requests that differ share their answers. */
function asShape(answer: unknown): string | undefined {
  return JSON.stringify(answer, (_, value) =>
    value instanceof Map || value instanceof Set ? [...value] : value,
  );
}

/** An object shows only its kind, since it may be a request with its `spec`. */
function describe(value: unknown): string {
  return inspect(value, { depth: -1 });
}
