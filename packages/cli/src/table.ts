import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import textTable from 'text-table';
import { printable, type Style, styled } from './terminal.ts';

export interface StyledText {
  readonly text: string;
  readonly style: Style;
}

/** A cell's text may be anybody's: it is made harmless here. A column of numbers is aligned right. */
export type Cell = string | number | StyledText | undefined;
export type Row = readonly Cell[];

export function aligned(rows: readonly Row[]): string[] {
  if (rows.length === 0) return [];
  const align = rows.at(-1)?.map((cell) => (typeof cell === 'number' ? 'r' : 'l'));
  const texts = rows.map((row) => row.map(textOf));
  return textTable(texts, { align, stringLength: widthOf }).split('\n');
}

/** A column in which every cell is undefined is left out. */
export function table(headings: readonly string[], rows: readonly Row[]): string[] {
  const filled = [...headings.keys()].filter((column) => rows.some((row) => row[column] !== undefined));
  const top = headings.map((text): Cell => ({ text, style: 'dim' }));
  return rows.length === 0 ? [] : aligned([top, ...rows].map((row) => filled.map((column) => row[column])));
}

/** Labelled values, without those that are missing or empty. */
export function facts(values: Readonly<Record<string, Exclude<Cell, number> | false>>): string[] {
  return aligned(
    Object.entries(values).flatMap(([text, value]): Row[] =>
      value ? [[{ text, style: 'dim' }, value]] : [],
    ),
  );
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** The lines under a title and a blank line, or nothing if there are none. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', styled('bold', printable(title)), ...indented(lines)];
}

export function padded(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** The library segments its text, which takes seconds for the table of a large fleet. ASCII needs none of that. */
function widthOf(text: string): number {
  const bare = stripVTControlCharacters(text);
  return /^[ -~]*$/.test(bare) ? bare.length : stringWidth(bare);
}

function textOf(cell: Cell = '-'): string {
  return typeof cell === 'object' ? styled(cell.style, printable(cell.text)) : printable(String(cell));
}
