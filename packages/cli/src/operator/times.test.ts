import { expect, onTestFinished, test, vi } from 'vitest';
import { parseFutureTime, parsePastTime } from './times.ts';

const NOW = new Date(2026, 2, 10, 12, 30);

test.for([
  ['now', NOW],
  ['90m', new Date(2026, 2, 10, 11)],
  ['2 hours ago', new Date(2026, 2, 10, 10, 30)],
  ['3am', new Date(2026, 2, 10, 3)],
  ['12 AM', new Date(2026, 2, 10)],
  ['14:15', new Date(2026, 2, 9, 14, 15)],
  ['today', new Date(2026, 2, 10)],
  ['yesterday 10:30pm', new Date(2026, 2, 9, 22, 30)],
  ['2026-01', new Date(2026, 0, 1)],
  [' 2026-1-31 03:00:05 ', new Date(2026, 0, 31, 3, 0, 5)],
  ['2026-01-31 UTC', new Date('2026-01-31T00:00:00Z')],
  ['2026-01-31T03:00:00.123Z', new Date('2026-01-31T03:00:00.123Z')],
  ['2026-01-31 03:00 +05:30', new Date('2026-01-30T21:30:00Z')],
  ['2026-01-31T03:00:00-0800', new Date('2026-01-31T11:00:00Z')],
] as const)('%s is read', ([text, time]) => {
  expect(parsePastTime(text, NOW)).toBe(time.toISOString());
});

test.for(['', '3', '5ms', '2026', '2026-02-30', '2026-13', '25:00', '13pm', '01/02/2026', 'utc', '9999999w'])(
  '%j is refused',
  (text) => {
    expect(() => parsePastTime(text, NOW)).toThrow('It must be a time such as');
  },
);

test('a start is local unless it has an offset, and a time of day is the next one', () => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  vi.setSystemTime('2027-03-27T12:00:00Z');
  onTestFinished(() => void vi.unstubAllEnvs().useRealTimers());
  const starts = {
    '+1h30m': '2027-03-27T13:30',
    '22:00': '2027-03-27T21:00',
    // The clocks go forward that night.
    '9:00': '2027-03-28T07:00',
    'tomorrow 10pm': '2027-03-28T20:00',
    '2027-04-01': '2027-03-31T22:00',
    '2027-04-01 09:00': '2027-04-01T07:00',
    '2027-04-01T09:00:00Z': '2027-04-01T09:00',
    '2027-04-01T09:00-05:00': '2027-04-01T14:00',
  };
  for (const [text, time] of Object.entries(starts)) expect(parseFutureTime(text), text).toBe(`${time}:00.000Z`);
});

test.for(['2027-02-30', '2027-13-01', '2027-04-01 25:00', '24:00', '5', 'soon', '+', '+99999999999w', ''])(
  '"%s" is rejected as a start',
  (text) => {
    expect(() => parseFutureTime(text)).toThrow('It must');
  },
);
