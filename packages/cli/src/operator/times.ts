import { InvalidArgumentError } from 'commander';
import { parseSeconds } from './arguments.ts';

const AGO = /^(\d+(?:\.\d+)?) ?(s|m|h|d|w|sec|second|min|minute|hour|day|week)s?(?: ago)?$/;
const DAY = /(?<word>today|yesterday|tomorrow)|(?<year>\d{4})-(?<month>\d\d?)(?:-(?<day>\d\d?))?/.source;
const CLOCK = /(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?|(?= ?[ap]m)) ?(?<half>[ap]m)?/.source;
const DAYS_AHEAD: Readonly<Record<string, number>> = { yesterday: -1, tomorrow: 1 };
const ZONE = /(?<zone>z|utc|[+-]\d\d(?::?\d\d)?)/.source;
const DAY_AND_CLOCK = new RegExp(`^(?:(?:${DAY})(?:t| |$))?(?:${CLOCK})? ?${ZONE}?$`);

/** Reads a time in the past as people type it, in this machine's zone unless it names one. Returns it in UTC. */
export function parsePastTime(text: string, now = new Date()): string {
  const words = text.trim().toLowerCase();
  const examples = '2h, 3am, yesterday, 2026-01, 2026-01-31, "2026-01-31 03:00" or 2026-01-31T03:00Z';
  return inUtc(timeAgo(words, now) ?? timeOf(words, now, 'last'), examples);
}

/** The same for a time to come, which may also be `+` and a duration. */
export function parseFutureTime(text: string, now = new Date()): string {
  const words = text.trim().toLowerCase();
  const time = words.startsWith('+')
    ? new Date(now.getTime() + 1000 * parseSeconds(words.slice(1)))
    : timeOf(words, now, 'next');
  return inUtc(time, '+2h, 22:00, "tomorrow 9am", "2027-03-01 09:00" or 2027-03-01T09:00Z');
}

function inUtc(time: Date | undefined, examples: string): string {
  if (time && time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999) return time.toISOString();
  throw new InvalidArgumentError(`It must be a time such as ${examples}.`);
}

function timeAgo(text: string, now: Date): Date | undefined {
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (!count || /^\d+ ?ms/.test(text)) return undefined;
  return new Date(now.getTime() - 1000 * parseSeconds(count + unit.charAt(0)));
}

/** A time of day alone is the `last` one that has come, or the `next`. */
function timeOf(text: string, now: Date, which: 'last' | 'next'): Date | undefined {
  if (text === 'now') return now;
  const {
    word,
    year,
    month,
    day = 1,
    hour,
    minute = 0,
    second = 0,
    half,
    zone,
  } = DAY_AND_CLOCK.exec(text)?.groups ?? {};
  if (!word && !year && !hour) return undefined;
  if (Number(hour ?? 0) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) >= 60) return undefined;
  const hours = half ? (Number(hour) % 12) + (half === 'pm' ? 12 : 0) : Number(hour ?? 0);
  const offsetMs = zone === undefined ? -now.getTimezoneOffset() * 60_000 : offsetMsOf(zone);
  // Its UTC fields are those of the day in that zone.
  const date = new Date(year ? Date.UTC(Number(year), Number(month) - 1, Number(day)) : now.getTime() + offsetMs);
  if (year && (date.getUTCMonth() !== Number(month) - 1 || date.getUTCFullYear() !== Number(year))) return undefined;
  const on = (daysAhead: number): Date => {
    const fields = [
      date.getUTCMonth(),
      date.getUTCDate() + daysAhead,
      hours,
      Number(minute),
      0,
      Math.round(Number(second) * 1000),
    ] as const;
    return zone === undefined
      ? new Date(date.getUTCFullYear(), ...fields)
      : new Date(Date.UTC(date.getUTCFullYear(), ...fields) - offsetMs);
  };
  if (word || year) return on(DAYS_AHEAD[word ?? ''] ?? 0);
  return on((on(0) > now ? -1 : 0) + (which === 'next' ? 1 : 0));
}

function offsetMsOf(zone: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d):?(\d\d)?$/.exec(zone) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
