import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMessage } from './parse.ts';
import { policySchema } from './policy.ts';
import { POLICY_TEXTS, readPolicyValue } from './policy-text.ts';
import { DURATION, DURATION_MS, SHARE } from './value-text.ts';

function problemWith(policy: object) {
  const parsed = parseMessage('commands', { type: 'policy.set', policy });
  return parsed.ok ? undefined : parsed.reason.message;
}

test.each([
  ['moveTimeoutSeconds', '10m', 600],
  ['moveTimeoutSeconds', '1 Hour 30 min', 5400],
  ['moveTimeoutSeconds', '2w', 1_209_600],
  ['moveTimeoutSeconds', '90', 90],
  ['solverBudgetMs', '2s', 2000],
  ['solverBudgetMs', '250', 250],
  ['maxLoad', '80%', 0.8],
  ['maxLoad', '7 %', 0.07],
  ['maxLoad', '0.5', 0.5],
  ['maxLoad', 'none', null],
  ['evacuateAfterSeconds', 'Never', null],
  ['spare', 'none', null],
  ['allocationRatios', 'none', null],
  ['preemption', 'no', false],
  ['topologyLevels', 'none', []],
  ['topologyLevels', 'rack, row zone', ['rack', 'row', 'zone']],
])('%s reads %s', (key, text, value) => {
  expect(readPolicyValue(key, undefined, text)).toEqual(value);
  expect(problemWith({ [key]: value })).toBeUndefined();
});

test.each([
  ['maxLoad', '80', 'a share such as 80% or 0.8'],
  ['moveTimeoutSeconds', 'none', 'a time such as 90s, 10m, 1h30m or 2d'],
  ['moveTimeoutSeconds', '10 months', 'a time such as 90s, 10m, 1h30m or 2d'],
  ['moveTimeoutSeconds', '-5m', 'a time such as 90s, 10m, 1h30m or 2d'],
  ['maxMovesPerHost', '10m', 'a whole number from 1'],
  ['preemption', 'none', 'yes or no'],
])('%s refuses %s in its own terms', (key, text, expected) => {
  expect(readPolicyValue(key, undefined, text)).toEqual(new Error(`must be ${expected}`));
});

test('what a form shows reads back as the same value', () => {
  const property = fc.property(fc.constantFrom(DURATION, DURATION_MS, SHARE), fc.nat(), (form, thousandths) => {
    expect(form.read(form.write(thousandths / 1000))).toBe(thousandths / 1000);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a message about a number states the range that the setting really has', () => {
  const numeric = Object.keys(policySchema.shape).filter((key) => problemWith({ [key]: 1 }) === undefined);
  expect(numeric.length).toBeGreaterThan(15);
  for (const key of numeric) {
    expect(POLICY_TEXTS, key).toHaveProperty(key);
    const message = problemWith({ [key]: -1 }) as string;
    const { expected } = POLICY_TEXTS[key];
    if (expected.includes('whole')) expect(message).toBe(`policy.${key}: must be ${expected}`);
    const [, from, min, max] = /(from|above) (\d+)(?: (?:to|and at most) (\d+)$)?/.exec(message) ?? [];
    const outside = [from === 'above' ? 0 : Number(min) - 1, '10m', ...(max ? [Number(max) + 1] : [])];
    const inside = [from === 'above' ? 0.001 : Number(min), Number(max ?? Number.MAX_SAFE_INTEGER)];
    for (const value of outside) expect(problemWith({ [key]: value }), key).toBe(message);
    for (const value of inside) expect(problemWith({ [key]: value }), key).toBeUndefined();
  }
});

test.each([
  [{ maxMovesPerHost: 0 }, 'policy.maxMovesPerHost: must be a whole number from 1'],
  [{ maxStartAttempts: 101 }, 'policy.maxStartAttempts: must be a whole number from 1 to 100'],
  [{ spare: { count: 33 } }, 'policy.spare.count: must be a whole number from 1 to 32'],
  [{ maxLoad: '80%' }, 'policy.maxLoad: must be a number, such as 0.8 for 80%, from 0'],
  [{ stopGraceSeconds: '10m' }, 'policy.stopGraceSeconds: must be a number of seconds from 0 to 10000000000'],
  [{ preemption: 'no' }, 'policy.preemption: must be true or false'],
  [{ strategy: 'none' }, 'policy.strategy: must be spread, pack or dense'],
  [{ spare: 'none' }, 'policy.spare: must be an object'],
])('the API says what %j must be', (policy, message) => {
  expect(problemWith(policy)).toBe(message);
});
