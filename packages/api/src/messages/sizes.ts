// Sizes as people write them, in flags and files. On the topics an amount is always a number.

export const SIZE_UNITS = { M: 1, G: 1024, T: 1024 ** 2, P: 1024 ** 3 };

/** The resource classes that measure bytes, each with the size of its unit in megabytes. */
export const SIZED_CLASSES = { MEMORY_MB: SIZE_UNITS.M, DISK_GB: SIZE_UNITS.G };
export type SizedClass = keyof typeof SIZED_CLASSES;

const SIZE = /^(\d+(?:\.\d+)?)\s?([MGTP])(?:i?B|i)?$/i;

export function isSized(resourceClass: string): resourceClass is SizedClass {
  return Object.hasOwn(SIZED_CLASSES, resourceClass);
}

/**
 * Reads 16G, 16GB or 16GiB, all in powers of 1024, as an amount of the class. `roundsDown` is for the sizes of hardware,
 * such as 1.92T, and drops less than a hundredth.
 */
export function readSize(
  resourceClass: SizedClass,
  text: string,
  { roundsDown = false } = {},
): number | { readonly problem: string } {
  if (text === '0') return 0;
  const [, number, unit] = SIZE.exec(text) ?? [];
  if (!unit) return { problem: 'must be a size with its unit, such as 512M, 16G or 1.5T' };
  const megabytes = Number(number) * SIZE_UNITS[unit.toUpperCase() as keyof typeof SIZE_UNITS];
  const size = megabytes / SIZED_CLASSES[resourceClass];
  const amount = roundsDown && size >= 100 ? Math.floor(size) : size;
  if (Number.isSafeInteger(amount)) return amount;
  return { problem: `must come to a whole number of ${resourceClass}, and is ${size}` };
}
