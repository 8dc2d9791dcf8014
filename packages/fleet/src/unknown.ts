import { suggestion } from '@berth/contracts';

const MOST_REMARKS = 3;

/** A remark on each name that is not among the known ones, with the nearest that is. */
export function remarkOnUnknown(
  what: string,
  names: readonly string[],
  findKnown: () => Iterable<string>,
): string[] {
  if (names.length === 0) return [];
  const known = new Set(findKnown());
  return names
    .filter((name) => !known.has(name))
    .slice(0, MOST_REMARKS)
    .map((name) => `the ${what} ${name} is unknown${suggestion(name, known)}`);
}
