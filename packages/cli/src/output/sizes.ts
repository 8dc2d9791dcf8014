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

const CLASS = '(MEMORY_MB|DISK_GB|GPU_MILLI)';
const AMOUNT_WITH_CLASS = new RegExp(`(?<=^|[ (])(\\d+) (more )?${CLASS}\\b`, 'g');
const UNIT_RULE = new RegExp(`gives ${CLASS} from (\\d+) in steps of (\\d+)`, 'g');
/** A further amount of the class that its clause began with. */
const LATER_AMOUNT = /(?<=(?:which is|it has|fleet has|counting|limit of) )\d+(?=$|[:,)]| that | at )|\d+(?= in use)/g;

/** Rewrites the amounts in a message of the cell, which gives them in the units of their classes. */
export function withSizes(message: string): string {
  const clauses = message.split('; ').map((clause) => {
    const [first] = clause.matchAll(AMOUNT_WITH_CLASS);
    return (first ? clause.replace(LATER_AMOUNT, (amount) => formatAmount(first[3] as string, +amount)) : clause)
      .replace(AMOUNT_WITH_CLASS, (_, amount, more = '', name) => {
        return `${formatAmount(name, +amount)} ${more}${nounOf(name, +amount)}`;
      })
      .replace(UNIT_RULE, (_, name, min, step) => {
        return `gives ${nounOf(name)} from ${formatAmount(name, +min)} in steps of ${formatAmount(name, +step)}`;
      });
  });
  return clauses.join('; ');
}
