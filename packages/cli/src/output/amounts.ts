import { type Allocations, HOST_STATES, type HostState, MILLI_PER_GPU, type Resources, type Usage } from '@berth/api';
import { type StyledText, table } from './table.ts';
import type { Style } from './terminal.ts';

export const SIZE_UNITS = { M: 1, G: 1024, T: 1024 ** 2, P: 1024 ** 3 };

/** The resource classes that measure bytes, each with the size of its unit in megabytes. */
export const SIZED_CLASSES = { MEMORY_MB: SIZE_UNITS.M, DISK_GB: SIZE_UNITS.G };

/** The classes that have flags of their own, by the flag's name. */
export const CLASSES_BY_FLAG = new Map(
  Object.entries({ cpus: 'VCPU', memory: 'MEMORY_MB', disk: 'DISK_GB', gpus: 'GPU_MILLI' }),
);

const LEADING_CLASSES = ['DISK_GB', 'MEMORY_MB', 'VCPU'];
const BAR_WIDTH = 20;
const NEARLY_FULL = 0.9;

/** Formats 16384 MEMORY_MB as 16G. A class that does not measure bytes is shown as a plain number. */
export function formatAmount(resourceClass: string, amount: number): string {
  if (amount === 0 || !Object.hasOwn(SIZED_CLASSES, resourceClass)) return String(amount);
  const megabytes = amount * SIZED_CLASSES[resourceClass as keyof typeof SIZED_CLASSES];
  const [unit, size] = Object.entries(SIZE_UNITS).findLast(([, each]) => each <= megabytes) ?? ['M', 1];
  return `${Number((megabytes / size).toFixed(1))}${unit}`;
}

/** The name by which `--quota` takes a class. */
export function flagNameOf(resourceClass: string): string {
  return [...CLASSES_BY_FLAG].find(([, each]) => each === resourceClass)?.[0] ?? resourceClass;
}

/** An amount as it is typed after that name. */
export function formatFlagAmount(resourceClass: string, amount: number): string {
  return formatAmount(resourceClass, resourceClass === 'GPU_MILLI' ? amount / MILLI_PER_GPU : amount);
}

export function describeAmounts(amounts: Resources): string {
  return Object.entries(amounts)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
}

export function describeAllocations(allocations: Allocations, host?: string): string {
  return Object.entries(allocations)
    .map(([provider, amounts]) => describeAmounts(amounts) + (provider === host ? '' : ` from ${provider}`))
    .join('; ');
}

/** Returns text such as "7 ready, 1 draining". */
export function describeHosts(counts: Readonly<Partial<Record<HostState, number>>>): string {
  const states = HOST_STATES.toReversed().filter((state) => counts[state]);
  return states.map((state) => `${counts[state]} ${state}`).join(', ') || '0';
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function progressBar(share: number): string {
  return '█'.repeat(Math.round(BAR_WIDTH * Math.min(share, 1))).padEnd(BAR_WIDTH, '░');
}

/** Returns a table cell such as 12G/64G: yellow when nearly full, and red when over capacity. */
export function usageCell(resourceClass: string, usage: Usage): StyledText {
  const text = `${formatAmount(resourceClass, usage.used)}/${formatAmount(resourceClass, usage.capacity)}`;
  return { text, style: styleOf(usage) };
}

export function usageTable(resources: Readonly<Record<string, Usage>>): string[] {
  return table(
    ['CLASS', 'USED', 'FREE', ''],
    Object.entries(resources)
      .sort(([one], [other]) => compareClasses(one, other))
      .map(([resourceClass, usage]) => {
        const share = usage.used / (usage.capacity || 1);
        return [
          resourceClass,
          usageCell(resourceClass, usage),
          formatAmount(resourceClass, Math.max(0, usage.capacity - usage.used)),
          { text: `${progressBar(share)} ${percent(share).padStart(4)}`, style: styleOf(usage) },
        ];
      }),
  );
}

/** Sorts VCPU, memory and disk first, and the other classes by name. */
export function compareClasses(one: string, other: string): number {
  return LEADING_CLASSES.indexOf(other) - LEADING_CLASSES.indexOf(one) || one.localeCompare(other, 'en');
}

function styleOf({ used, capacity }: Usage): Style {
  if (used > capacity) return 'red';
  return used > NEARLY_FULL * capacity ? 'yellow' : [];
}
