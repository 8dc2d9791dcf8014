import { distance } from 'fastest-levenshtein';

const MAX_QUOTE_LENGTH = 255;
/** With its escapes and the rest of a reason, this fits in the 1,000 characters that the history keeps. */
const MAX_AGENT_WORDS_LENGTH = 600;
/** Comparing a name with those of a large fleet would hold up other callers. */
const MAX_COMPARED = 2000;
/** A name that starts with this many of the given letters is near, however long the rest is. */
const MIN_PREFIX_LENGTH = 3;
export const MAX_LISTED = 5;

/** It is made on first use, as loading its tables would slow the start of every command. */
let naturalOrder: Intl.Collator | undefined;

/** The known name with the smallest edit distance. Ties go to the closest length, and then to the first in order. */
export function nearestName(unknown: string, known: Iterable<string>): string | undefined {
  const wanted = unknown.slice(0, MAX_QUOTE_LENGTH).toLowerCase();
  let nearest: string | undefined;
  let minDistance = Number.POSITIVE_INFINITY;
  for (const name of [...known].sort()) {
    // Two swapped letters count as two edits, which could tie with a shorter, unrelated name. The length breaks the
    // tie.
    const isShortened = wanted.length >= MIN_PREFIX_LENGTH && name.toLowerCase().startsWith(wanted);
    const editDistance =
      Math.min(isShortened ? 2 : Number.POSITIVE_INFINITY, distance(wanted, name.toLowerCase())) +
      Math.abs(name.length - wanted.length) / (2 * MAX_QUOTE_LENGTH);
    if (editDistance < minDistance) [nearest, minDistance] = [name, editDistance];
  }
  return nearest;
}

/** Returns " (did you mean X?)", or '' if no known name is similar or there are too many to compare. */
export function didYouMean(unknown: string, known: Iterable<string>): string {
  const names: string[] = [];
  for (const name of known) if (names.push(name) > MAX_COMPARED) return '';
  const nearest = nearestName(unknown, names);
  return nearest !== undefined && areAlike(unknown, nearest) ? ` (did you mean ${nearest}?)` : '';
}

/** Suggests the nearest name however different it is, which still helps when the known names are few and fixed. */
export function didYouMeanNearest(unknown: string, known: Iterable<string>): string {
  const nearest = nearestName(unknown, known);
  return nearest === undefined ? '' : ` (did you mean ${nearest}?)`;
}

function areAlike(...names: [string, string]): boolean {
  const [one = '', other = ''] = names.map((name) => name.slice(0, MAX_QUOTE_LENGTH).toLowerCase());
  const maxEdits = Math.ceil(Math.max(one.length, other.length) / 2);
  return distance(one, other) <= maxEdits || one.includes(other) || other.includes(one);
}

/** Quotes unvalidated text for an error message: truncated, and with its control characters escaped. */
export function quote(text: string): string {
  return JSON.stringify(truncated(text, MAX_QUOTE_LENGTH));
}

/** The part of an agent's message that is kept with an instance. */
export function agentWords(message: string): string {
  return truncated(message, MAX_AGENT_WORDS_LENGTH);
}

/** Like `quote`, but long enough for the last lines of a program's output. */
export function quoteAgentWords(message: string): string {
  return JSON.stringify(agentWords(message));
}

export function truncated(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
}

/** Formats "a, b and c", truncated if there are many. For a long list, pass its first items and its `length`. */
export function formatList(items: readonly string[], conjunction: 'and' | 'or' = 'and', length = items.length): string {
  const shown = length > MAX_LISTED ? [...items.slice(0, MAX_LISTED), `${length - MAX_LISTED} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** Compares names as people do: `h2` is before `h10`, and letter case only breaks a tie. */
export function compareNaturally(a: string, b: string): number {
  naturalOrder ??= new Intl.Collator('en', { numeric: true });
  return naturalOrder.compare(a, b) || Number(a > b) - Number(a < b);
}

/** Formats "1 host" or "2 hosts". */
export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Writes the words as a command for a POSIX shell. */
export function shellCommand(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}
