import { expect, test } from 'vitest';
import { errorFromCode } from './errors.ts';

test("errors that are newer than kafkajs have their code and a meaning, and are retried if they're temporary", () => {
  expect(errorFromCode(90)).toMatchObject({ code: 90, message: expect.stringContaining('fenced') });
  expect([89, 90, 100, 120].map(errorFromCode)).toMatchObject(
    [true, false, true, false].map((retriable) => ({ retriable })),
  );
});
