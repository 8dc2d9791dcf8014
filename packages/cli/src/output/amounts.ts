import { type Allocations, HOST_STATES, type HostState, type Resources, type Usage } from '@berth/api';
import { classLabel, describeAmount, formatAmount } from './sizes.ts';
import { type StyledText, table } from './table.ts';
import type { Style } from './terminal.ts';

/** The classes that have flags of their own, by the flag's name. */
export const CLASSES_BY_FLAG = new Map(
  Object.entries({ cpus: 'VCPU', memory: 'MEMORY_MB', disk: 'DISK_GB', gpus: 'GPU_MILLI' }),
);

const LEADING_CLASSES = ['DISK_GB', 'MEMORY_MB', 'VCPU'];
const BAR_WIDTH = 20;
const NEARLY_FULL = 0.9;

/** The name by which `--quota` takes a class. */
export function flagNameOf(resourceClass: string): string {
  return [...CLASSES_BY_FLAG].find(([, each]) => each === resourceClass)?.[0] ?? resourceClass;
}

export function describeAmounts(amounts: Resources): string {
  return Object.entries(amounts)
    .map(([resourceClass, amount]) => describeAmount(resourceClass, amount))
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
          classLabel(resourceClass),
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
