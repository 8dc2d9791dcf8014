import { InvalidArgumentError } from 'commander';

const AGO = /^(\d+(?:\.\d+)?) ?(s|m|h|d|w|sec|second|min|minute|hour|day|week)s?(?: ago)?$/;
const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DAY = /(?<word>today|yesterday)|(?<year>\d{4})-(?<month>\d\d?)(?:-(?<day>\d\d?))?/.source;
const CLOCK = /(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?|(?= ?[ap]m)) ?(?<half>[ap]m)?/.source;
const ZONE = /(?<zone>z|utc|[+-]\d\d(?::?\d\d)?)/.source;
const DAY_AND_CLOCK = new RegExp(`^(?:(?:${DAY})(?:t| |$))?(?:${CLOCK})? ?${ZONE}?$`);

/** Reads a time in the past as people type it, in this machine's zone unless it names one. Returns it in UTC. */
export function parsePastTime(text: string, now = new Date()): string {
  const time = timeOf(text.trim().toLowerCase(), now);
  if (time && time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999) return time.toISOString();
  throw new InvalidArgumentError(
    'It must be a time such as 2h, 3am, yesterday, 2026-01, 2026-01-31, "2026-01-31 03:00" or 2026-01-31T03:00Z.',
  );
}

function timeOf(text: string, now: Date): Date | undefined {
  if (text === 'now') return now;
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (count)
    return /^\d+ ?ms/.test(text)
      ? undefined
      : new Date(now.getTime() - Number(count) * (UNIT_MS[unit.charAt(0)] as number));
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
  const on = (daysBefore: number): Date => {
    const fields = [
      date.getUTCMonth(),
      date.getUTCDate() - daysBefore,
      hours,
      Number(minute),
      0,
      Math.round(Number(second) * 1000),
    ] as const;
    return zone === undefined
      ? new Date(date.getUTCFullYear(), ...fields)
      : new Date(Date.UTC(date.getUTCFullYear(), ...fields) - offsetMs);
  };
  // A time of day alone is the last one that has come.
  return on(Number(word === 'yesterday' || (!word && !year && on(0) > now)));
}

function offsetMsOf(zone: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d):?(\d\d)?$/.exec(zone) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
