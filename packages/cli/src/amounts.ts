import { type Allocations, HOST_STATES, type HostState, type Resources, type Use } from '@berth/contracts';
import { type StyledText, table } from './table.ts';
import type { Style } from './terminal.ts';

export const SIZE_UNITS = { M: 1, G: 1024, T: 1024 ** 2, P: 1024 ** 3 };

/** The classes that are sizes, each with the megabytes in its unit. */
export const SIZED_CLASSES = { MEMORY_MB: SIZE_UNITS.M, DISK_GB: SIZE_UNITS.G };

const FIRST_CLASSES = ['DISK_GB', 'MEMORY_MB', 'VCPU'];
const BAR_WIDTH = 20;
const NEARLY_FULL = 0.9;

/** 16384 MEMORY_MB is 16G. A class that is not a size keeps its number. */
export function formatAmount(resourceClass: string, amount: number): string {
  if (amount === 0 || !Object.hasOwn(SIZED_CLASSES, resourceClass)) return String(amount);
  const megabytes = amount * SIZED_CLASSES[resourceClass as keyof typeof SIZED_CLASSES];
  const [unit, size] = Object.entries(SIZE_UNITS).findLast(([, each]) => each <= megabytes) ?? ['M', 1];
  return `${Number((megabytes / size).toFixed(1))}${unit}`;
}

export function describeAmounts(amounts: Resources): string {
  return Object.entries(amounts)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
}

export function describeAllocations(allocations: Allocations, host: string): string {
  return Object.entries(allocations)
    .map(([provider, amounts]) => describeAmounts(amounts) + (provider === host ? '' : ` from ${provider}`))
    .join('; ');
}

/** Such as "7 ready, 1 draining". */
export function describeHosts(counts: Readonly<Partial<Record<HostState, number>>>): string {
  const states = HOST_STATES.toReversed().filter((state) => counts[state]);
  return states.map((state) => `${counts[state]} ${state}`).join(', ') || '0';
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function bar(share: number): string {
  return '█'.repeat(Math.round(BAR_WIDTH * Math.min(share, 1))).padEnd(BAR_WIDTH, '░');
}

/** Such as 12G/64G, coloured when it is nearly full or over. */
export function useCell(resourceClass: string, use: Use): StyledText {
  const text = `${formatAmount(resourceClass, use.used)}/${formatAmount(resourceClass, use.capacity)}`;
  return { text, style: styleOf(use) };
}

export function useTable(resources: Readonly<Record<string, Use>>): string[] {
  return table(
    ['CLASS', 'USED', 'FREE', ''],
    Object.entries(resources)
      .sort(([one], [other]) => compareClasses(one, other))
      .map(([resourceClass, use]) => {
        const share = use.used / (use.capacity || 1);
        return [
          resourceClass,
          useCell(resourceClass, use),
          formatAmount(resourceClass, Math.max(0, use.capacity - use.used)),
          { text: `${bar(share)} ${percent(share).padStart(4)}`, style: styleOf(use) },
        ];
      }),
  );
}

/** VCPU, memory and disk, and then the others by name. */
function compareClasses(one: string, other: string): number {
  return FIRST_CLASSES.indexOf(other) - FIRST_CLASSES.indexOf(one) || one.localeCompare(other, 'en');
}

function styleOf({ used, capacity }: Use): Style {
  if (used > capacity) return 'red';
  return used > NEARLY_FULL * capacity ? 'yellow' : [];
}
