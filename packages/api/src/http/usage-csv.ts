import type { UsageDocument } from './history.ts';

/** What a spreadsheet would take for a formula, an error or a truth value, and the mark that prevents that. */
const NOT_TEXT = /^[\s=+\-@＝＋－＠#']|\s$|^(true|false)$/i;
/** The letters that a number or a time may have after a digit. */
const NUMERIC_LETTERS = /(?<=\d[. ]?)([ap]m|[etz](?=[+-]?\d)|z$)/gi;
const MONTHS =
  /jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember|t)?|oct(ober)?|(nov|dec)(ember)?/gi;

/** The usage as RFC 4180 has it. A name that would not stay text in a spreadsheet gets an apostrophe before it. */
export function usageCsv({ from, to, items }: UsageDocument): string {
  const rows = items.map((item) => [csvCell(item.tenant ?? ''), csvCell(item.class), item.hours, from, to].join());
  return ['tenant,class,hours,from,to', ...rows, ''].join('\r\n');
}

export function csvCell(name: string): string {
  const isNumeric = /\d/.test(name) && !/\p{L}/u.test(name.replace(NUMERIC_LETTERS, '').replace(MONTHS, ''));
  const text = isNumeric || NOT_TEXT.test(name) ? `'${name}` : name;
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
