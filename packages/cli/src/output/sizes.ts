// Amounts in the units that people write. Whatever is formatted here is read back as the same amount.
import { isSized, MILLI_PER_GPU, SIZE_UNITS, SIZED_CLASSES } from '@berth/api';

/** Of the hundredths, only quarters are exact in powers of 1024. */
const STEPS_PER_UNIT = 4;

/** Formats 16384 MEMORY_MB as 16G and 250 GPU_MILLI as 0.25. A size takes the largest unit in which it is exact. */
export function formatAmount(resourceClass: string, amount: number): string {
  if (resourceClass === 'GPU_MILLI') return String(amount / MILLI_PER_GPU);
  if (amount === 0 || !isSized(resourceClass)) return String(amount);
  const megabytes = amount * SIZED_CLASSES[resourceClass];
  const isExactIn = ([, size]: [string, number]): boolean =>
    size <= megabytes && (megabytes * STEPS_PER_UNIT) % size === 0;
  const [unit, size] = Object.entries(SIZE_UNITS).findLast(isExactIn) ?? ['M', 1];
  return `${megabytes / size}${unit}`;
}

/** Returns text such as "16G memory", "0.25 GPUs" or "4 VCPU". */
export function describeAmount(resourceClass: string, amount: number): string {
  return `${formatAmount(resourceClass, amount)} ${nounOf(resourceClass, amount)}`;
}

/** The name of a class beside amounts from `formatAmount`. */
export function classLabel(resourceClass: string): string {
  return resourceClass === 'GPU_MILLI' ? 'GPUs' : resourceClass;
}

function nounOf(resourceClass: string, amount?: number): string {
  if (isSized(resourceClass)) return resourceClass === 'DISK_GB' ? 'disk' : 'memory';
  return resourceClass === 'GPU_MILLI' && amount === MILLI_PER_GPU ? 'GPU' : classLabel(resourceClass);
}

const AMOUNTS = new RegExp(
  [
    /"(?:[^"\\]|\\.)*"/.source,
    '(?<end>; )',
    `(?<=^|[ (])(?<amount>\\d+) (?<more>more )?(?<name>[A-Z][A-Z0-9_]*)(?=$|[ ,;:)])`,
    `gives (?<stepped>\\w+) from (?<min>\\d+) in steps of (?<step>\\d+)`,
    /(?<=(?:, which is|(?::|, and) (?:it|the fleet) has|, counting|above its limit of) )(?<later>\d+)(?=$|[:;,)]| that | at )/
      .source,
    /(?<=, and )(?<used>\d+)(?= in use)/.source,
  ].join('|'),
  'g',
);

/** Rewrites the amounts in a message of the cell, which gives them in the units of their classes. Quotes stay. */
export function withSizes(message: string): string {
  // An amount without a class has the last one of its clause.
  let resourceClass = '';
  return message.replace(AMOUNTS, (text, ...matched) => {
    const groups: Partial<Record<string, string>> = matched.at(-1);
    const { end, amount, more = '', name, stepped, min, step, later, used } = groups;
    resourceClass = end ? '' : (name ?? stepped ?? resourceClass);
    if (!isSized(resourceClass) && resourceClass !== 'GPU_MILLI') return text;
    const format = (digits?: string): string => formatAmount(resourceClass, Number(digits));
    if (amount) return `${format(amount)} ${more}${nounOf(resourceClass, Number(amount))}`;
    if (stepped) return `gives ${nounOf(stepped)} from ${format(min)} in steps of ${format(step)}`;
    return (later ?? used) ? format(text) : text;
  });
}
