// The policy's values as people type them, for the CLI and the dashboard.
import type { Policy } from './policy.ts';
import { DEFAULT_POLICY, MAX_FAILURES } from './policy-defaults.ts';
import {
  AMOUNT,
  DURATION,
  DURATION_MS,
  meansNone,
  NUMBER,
  SHARE,
  SWITCH,
  type ValueText,
  wholeNumberText,
} from './value-text.ts';

/** For a dictionary, it is the text of each of its values. The other settings hold names. */
export const POLICY_TEXTS: Readonly<Partial<Record<keyof Policy, ValueText<unknown>>>> = {
  limitCapacity: SWITCH,
  autoRebalance: SWITCH,
  preemption: SWITCH,
  constraints: SWITCH,
  rules: SWITCH,
  allocationRatios: NUMBER,
  resourceWeights: NUMBER,
  costs: NUMBER,
  maxLoad: SHARE,
  highLoad: SHARE,
  maxInstancesPerHost: AMOUNT,
  maxIoOpsPerHost: AMOUNT,
  maxMovesPerHost: wholeNumberText(1),
  maxStartAttempts: wholeNumberText(1, MAX_FAILURES),
  maxHostFailures: wholeNumberText(1, MAX_FAILURES),
  solverBudgetMs: DURATION_MS,
  maxRequestAgeSeconds: DURATION,
  startGraceSeconds: DURATION,
  stopGraceSeconds: DURATION,
  reserveAfterSeconds: DURATION,
  shareHalfLifeSeconds: DURATION,
  moveTimeoutSeconds: DURATION,
  setAsideSeconds: DURATION,
  evacuateAfterSeconds: DURATION,
};

/**
 * Reads text for a setting, or for the key `inner` of it. The cell checks the result, so a value that isn't text, and
 * one for an unknown setting, is returned as it is.
 */
export function readPolicyValue(key: string, inner: string | undefined, text: unknown): unknown | Error {
  if (typeof text !== 'string') return text;
  const setting = key as keyof Policy;
  const byDefault = DEFAULT_POLICY[setting];
  const isNone = inner === undefined && meansNone(text);
  if (Array.isArray(byDefault)) return isNone ? [] : text.split(/[\s,]+/).filter(Boolean);
  const isDictionary = typeof byDefault === 'object';
  if (isNone && (byDefault === undefined || (isDictionary && Object.keys(byDefault).length === 0))) return null;
  const form = Object.hasOwn(POLICY_TEXTS, key) ? POLICY_TEXTS[setting] : undefined;
  if (!form || (isDictionary && inner === undefined)) return text;
  return form.read(text) ?? new Error(`must be ${form.expected}`);
}
