import { distance } from 'fastest-levenshtein';

const MAX_QUOTE_LENGTH = 255;
export const MAX_LISTED = 5;

/** The known name that is closest to an unknown one; among equals, the closest in length, then the first in order. */
export function nearestName(unknown: string, known: Iterable<string>): string | undefined {
  const wanted = unknown.slice(0, MAX_QUOTE_LENGTH).toLowerCase();
  let nearest: string | undefined;
  let minDistance = Number.POSITIVE_INFINITY;
  for (const name of [...known].sort()) {
    // Two swapped letters are two edits, as many as lead to some shorter, unrelated name.
    const editDistance =
      distance(wanted, name.toLowerCase()) + Math.abs(name.length - wanted.length) / (2 * MAX_QUOTE_LENGTH);
    if (editDistance < minDistance) [nearest, minDistance] = [name, editDistance];
  }
  return nearest;
}

/** " (did you mean X?)", or nothing when no known name is like it. */
export function didYouMean(unknown: string, known: Iterable<string>): string {
  const nearest = nearestName(unknown, known);
  return nearest !== undefined && areAlike(unknown, nearest) ? ` (did you mean ${nearest}?)` : '';
}

/** The nearest, however far. Where the known names are few and fixed, even that one points the way. */
export function didYouMeanNearest(unknown: string, known: Iterable<string>): string {
  const nearest = nearestName(unknown, known);
  return nearest === undefined ? '' : ` (did you mean ${nearest}?)`;
}

function areAlike(...names: [string, string]): boolean {
  const [one = '', other = ''] = names.map((name) => name.slice(0, MAX_QUOTE_LENGTH).toLowerCase());
  const maxEdits = Math.ceil(Math.max(one.length, other.length) / 2);
  return distance(one, other) <= maxEdits || one.includes(other) || other.includes(one);
}

/** Text from a message that hasn't been validated: bounded, and with its control characters escaped. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text);
}

/** "a, b and c", cut short when there are many. Of a longer list, its first items and its `length` will do. */
export function formatList(
  items: readonly string[],
  conjunction: 'and' | 'or' = 'and',
  length = items.length,
): string {
  const shown = length > MAX_LISTED ? [...items.slice(0, MAX_LISTED), `${length - MAX_LISTED} more`] : items;
  return shown.length < 2
    ? shown.join('')
    : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** "1 host", "2 hosts". */
export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
