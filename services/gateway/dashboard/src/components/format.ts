import { type Allocations, compareNaturally, type Resources } from '@berth/api';

const LOCALE = 'en-GB';
const numberFormat = new Intl.NumberFormat(LOCALE, {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
});
const timeFormat = new Intl.DateTimeFormat(LOCALE, { timeStyle: 'medium' });
const dateTimeFormat = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'medium' });

const SIZE_UNITS = ['MiB', 'GiB', 'TiB', 'PiB'];
/** The resource classes that measure bytes. `unit` is an index into SIZE_UNITS. */
const SIZED_CLASSES = new Map([
  ['MEMORY_MB', { title: 'memory', unit: 0 }],
  ['DISK_GB', { title: 'disk', unit: 1 }],
]);

/** In reverse order of display. */
const LEADING_CLASSES = ['DISK_GB', 'MEMORY_MB', 'VCPU'];

/** Sorts the classes that nearly every host has first, so that they line up from one host to the next. */
export function byClass(a: string, b: string): number {
  return LEADING_CLASSES.indexOf(b) - LEADING_CLASSES.indexOf(a) || compareNaturally(a, b);
}

export const formatNumber = numberFormat.format;

/** Returns the noun without the count, for a count that is displayed separately. */
export function pluralize(count: number, noun: string): string {
  return count === 1 ? noun : `${noun}s`;
}

/** Any use of a total of 0 is an infinite share. */
export function formatShare(share: number): string {
  return Number.isFinite(share) ? `${formatNumber(Math.round(100 * share))}%` : 'over';
}

export function formatTime(time: number | string): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeFormat : dateTimeFormat).format(date);
}

/** The cell's messages have their times in UTC. */
export function withLocalTimes(message: string): string {
  return message.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : formatTime(time),
  );
}

export function formatAmount(resourceClass: string, amount: number): string {
  const first = SIZED_CLASSES.get(resourceClass)?.unit;
  if (first === undefined) return formatNumber(amount);
  const steps = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), SIZE_UNITS.length - 1 - first);
  return `${formatNumber(amount / 1024 ** steps)} ${SIZE_UNITS[first + steps]}`;
}

/** Returns text such as "4 VCPU, 8 GiB memory". */
export function formatResources(resources: Resources = {}): string {
  return Object.entries(resources)
    .sort(([a], [b]) => byClass(a, b))
    .map(([name, amount]) => `${formatAmount(name, amount)} ${SIZED_CLASSES.get(name)?.title ?? name}`)
    .join(', ');
}

export function formatAllocations(allocations: Allocations, host: string): string {
  return Object.entries(allocations)
    .map(([provider, amounts]) => formatResources(amounts) + (provider === host ? '' : ` from ${provider}`))
    .join('; ');
}

/** Turns `overCapacity` or `over-capacity` into "over capacity". */
export function humanize(term: string): string {
  return term.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replaceAll('-', ' ');
}
