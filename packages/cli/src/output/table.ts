import { stripVTControlCharacters } from 'node:util';
import { escapeUnprintable } from '@berth/base/program';
import stringWidth from 'string-width';
import textTable from 'text-table';
import { type Style, styled } from './terminal.ts';

export interface StyledText {
  readonly text: string;
  readonly style: Style;
}

/** A cell's text may come from any user, so control characters are escaped. A column of numbers is right-aligned. */
export type TableCell = string | number | StyledText | undefined;
export type TableRow = readonly TableCell[];

export function alignColumns(rows: readonly TableRow[]): string[] {
  if (rows.length === 0) return [];
  const align = rows.at(-1)?.map((cell) => (typeof cell === 'number' ? 'r' : 'l'));
  const texts = rows.map((row) => row.map(textOf));
  return textTable(texts, { align, stringLength: widthOf }).split('\n');
}

/** Formats a table with headings. A column whose cells are all undefined is omitted. */
export function table(headings: readonly string[], rows: readonly TableRow[]): string[] {
  const filled = [...headings.keys()].filter((column) => rows.some((row) => row[column] !== undefined));
  const top = headings.map((text): TableCell => ({ text, style: 'dim' }));
  return rows.length === 0 ? [] : alignColumns([top, ...rows].map((row) => filled.map((column) => row[column])));
}

/** Formats labels and values in two columns, omitting missing and empty values. */
export function labelledValues(values: Readonly<Record<string, Exclude<TableCell, number> | false>>): string[] {
  return alignColumns(
    Object.entries(values).flatMap(([text, value]): TableRow[] => (value ? [[{ text, style: 'dim' }, value]] : [])),
  );
}

/** Returns a blank line, the title and the indented lines, or nothing if there are no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', styled('bold', escapeUnprintable(title)), ...lines.map((line) => `  ${line}`)];
}

export function padded(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** `stringWidth` segments its text, which takes seconds for the table of a large fleet. ASCII text skips it. */
function widthOf(text: string): number {
  const bare = stripVTControlCharacters(text);
  return /^[ -~]*$/.test(bare) ? bare.length : stringWidth(bare);
}

function textOf(cell: TableCell = '-'): string {
  return typeof cell === 'object' ? styled(cell.style, escapeUnprintable(cell.text)) : escapeUnprintable(String(cell));
}
