import type { UsageDocument } from './history.ts';

/** What a spreadsheet would take for a formula, a number, a date or a truth value, and the mark that prevents that. */
const NOT_TEXT = /^[\s=+\-@＝＋－＠']|^[^\p{L}]*(e[^\p{L}]*)?\d[^\p{L}]*$|^(true|false)$/iu;

/** The usage as RFC 4180 has it. A name that would not stay text in a spreadsheet gets an apostrophe before it. */
export function usageCsv({ from, to, items }: UsageDocument): string {
  const rows = items.map((item) => [cellOf(item.tenant ?? ''), cellOf(item.class), item.hours, from, to].join());
  return ['tenant,class,hours,from,to', ...rows, ''].join('\r\n');
}

function cellOf(name: string): string {
  const text = NOT_TEXT.test(name) ? `'${name}` : name;
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
