import { expect, test } from 'vitest';
import { eventTypeOf } from './event-fields.ts';

test('a waiting boot that is given up as invalid is refused, and an invalid message is no event', () => {
  const result = { status: 'invalid', reason: { code: 'too-large', message: 'the result is too large' } } as const;
  expect(eventTypeOf(result, false, undefined)).toBe('refused');
  expect(eventTypeOf(result, true, undefined)).toBeUndefined();
});
