// Reads a sheet of hosts, in CSV as a spreadsheet saves it, as the messages that its rows stand for.
import { gpuChildren, LIMITS, quote } from '@berth/api';
import { FileError } from '@berth/base/files';
import { CsvError, parse } from 'csv-parse/sync';
import type { DesiredFleet } from './desired-fleet.ts';
import { withoutEmpty } from './fleet-settings.ts';
import {
  BadCell,
  type Column,
  columnOf,
  describeUnknownColumns,
  isNameHeading,
  readAmount,
  readCell,
  readList,
  readText,
  readYesOrNo,
  type SheetField,
} from './sheet-columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 50;
/** What ends a table: a row of sums, or a Markdown code fence. */
export const NOT_A_HOST = /^(((grand |sub)?totals?|sum):?|```)$/i;

interface Row {
  readonly line: number;
  readonly cells: string[];
}

type Headed = Column & { readonly heading: string };

export function hasSheetHeader(text: string): boolean {
  return findHeader(text) !== undefined;
}

/** Returns the number of rows. */
export function addHostSheet(text: string, file: string, desired: DesiredFleet): number {
  const header = findHeader(text);
  if (!header) throw new FileError(file, 'no row is a header, with a column such as name or host');
  const columns = columnsOf(header, file);
  const rows = rowsOf(text, header, file);
  for (const { line, cells } of rows) {
    const where = `${file}:${line}`;
    const fail = (message: string): void => void desired.errors.push({ where, message });
    const name = cells[columns.findIndex((column) => column?.kind === 'field' && column.key === 'name')]?.trim() ?? '';
    const stray = cells.find((cell, index) => !columns[index] && cell.trim());
    const isCut =
      line === rows.at(-1)?.line && cells.length < columns.findLastIndex(Boolean) + 1 && !/[\r\n]$/.test(text);
    if (stray) fail(`${quote(stray)} is under no heading; put a cell that has a ${quote(header.delimiter)} in quotes`);
    else if (NOT_A_HOST.test(name)) fail(`${quote(name)} is not a host; remove this row, or start the name with '`);
    else if (isCut) fail('the file ends in the middle of this row; if the row is whole, end it with a line break');
    else {
      const host = readRow(cells, columns, fail);
      if (host) addHost(host, where, desired);
    }
  }
  return rows.length;
}

/** The first row with a column of names, under the delimiter that gives it the most columns. A title has only one cell. */
function findHeader(text: string): (Row & { readonly delimiter: string }) | undefined {
  const candidates = text.split(/\r\n?|\n/, MAX_TITLE_LINES).flatMap((line, index) =>
    DELIMITERS.flatMap((delimiter) => {
      const [cells = []] = parse(line, { delimiter, relax_quotes: true, skip_records_with_error: true });
      return cells.some(isNameHeading) ? { line: index + 1, cells, delimiter } : [];
    }),
  );
  return candidates.find(({ cells }) => cells.filter(Boolean).length > 1) ?? candidates[0];
}

function columnsOf({ line, cells }: Row, file: string): Array<Headed | undefined> {
  const problems: string[] = [];
  const seen = new Map<string, string>();
  const headings = cells.map(readText);
  const unknown = headings.filter((heading) => heading && !columnOf(heading));
  if (unknown.length > 0) problems.push(describeUnknownColumns(unknown));
  const columns = headings.map((heading) => {
    const column = columnOf(heading);
    if (!column) return undefined;
    const earlier = seen.get(`${column.kind} ${column.key}`);
    if (earlier && column.key !== 'notes')
      problems.push(`the columns ${quote(earlier)} and ${quote(heading)} mean the same`);
    seen.set(`${column.kind} ${column.key}`, heading);
    return { ...column, heading };
  });
  if (problems.length > 0) throw new FileError(`${file}:${line}`, problems.join('. Also, '));
  return columns;
}

function rowsOf(text: string, header: Row & { readonly delimiter: string }, file: string): Row[] {
  const body = text
    .split(/\r\n?|\n/)
    .slice(header.line)
    .join('\n');
  const rows: Row[] = [];
  let line = header.line + 1;
  const collect = (cells: string[], { lines }: { lines: number }): undefined => {
    if (cells.some((cell) => cell.trim()) && !cells[0]?.startsWith('# ')) rows.push({ line, cells });
    line = header.line + lines + 1;
  };
  try {
    parse(body, {
      delimiter: header.delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record: collect,
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new FileError(`${file}:${line}`, `not valid CSV: ${error.message.split(':')[0]}`);
  }
  return rows;
}

interface HostRow {
  readonly fields: Partial<Record<SheetField, unknown>>;
  readonly topology: Map<string, string>;
  readonly inventory: Map<string, number>;
}

function readRow(
  cells: string[],
  columns: Array<Headed | undefined>,
  fail: (message: string) => void,
): HostRow | undefined {
  const host: HostRow = { fields: {}, topology: new Map(), inventory: new Map() };
  for (const [index, column] of columns.entries()) {
    if (column?.key === 'aggregates' && column.kind === 'field') host.fields.aggregates = [];
    if (!column || (column.key === 'notes' && column.kind === 'field')) continue;
    try {
      const text = readCell(cells[index] ?? '', column);
      if (!text) continue;
      if (column.kind === 'level') host.topology.set(column.key, text);
      else if (column.kind === 'class') host.inventory.set(column.key, readAmount(text, column.key, column.unit));
      else host.fields[column.key] = readField(text, column.key);
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      fail(`${column.heading}: ${error.message}`);
    }
  }
  const { name, gpus, 'gpu model': model, 'gpu capabilities': capabilities } = host.fields;
  if (!gpus && (model ?? capabilities)) fail('it says what its GPUs are, but not how many it has');
  if (!name) fail('this row has no name');
  return name ? host : undefined;
}

function readField(text: string, field: SheetField): unknown {
  if (field.endsWith('capabilities') || field === 'aggregates') return readList(text, field);
  if (field === 'pool') return readYesOrNo(text) || undefined;
  if (field === 'status' && !/^(en|dis)abled$/i.test(text))
    throw new BadCell(`${quote(text)} must be enabled or disabled`);
  if (field === 'status') return text.toLowerCase();
  if (field !== 'gpus' && field !== 'ttl seconds') return text;
  const amount = readAmount(text, field);
  if (field === 'gpus' && amount >= LIMITS.treeProviders) throw new BadCell(`must be below ${LIMITS.treeProviders}`);
  return amount || undefined;
}

function addHost({ fields, topology, inventory }: HostRow, where: string, desired: DesiredFleet): void {
  const { name, gpus = 0, 'gpu model': model, capabilities, status, reason, pool, baremetal } = fields;
  const provider = name as string;
  const ofGpus = [...((fields['gpu capabilities'] as string[]) ?? []), ...(model ? [`gpu:model:${model}`] : [])];
  const add = (value: object): void => desired.add({ value: withoutEmpty(value), where });
  add({
    type: 'provider.inventory',
    provider,
    inventory: Object.fromEntries([...inventory].filter(([, amount]) => amount > 0)),
    topology: Object.fromEntries(topology),
    children: gpuChildren(provider, gpus as number, ofGpus.length > 0 ? ofGpus : undefined),
    capabilities,
    shared: pool,
    baremetal,
    ttlSeconds: fields['ttl seconds'],
    machineId: fields['machine id'],
  });
  const operatorCapabilities = fields['operator capabilities'];
  if (status ?? reason ?? operatorCapabilities)
    add({ type: 'provider.set', provider, status, reason, capabilities: operatorCapabilities });
  if (!fields.aggregates) return;
  desired.provider(provider, where).listsAggregates = true;
  for (const aggregate of fields.aggregates as unknown[])
    add({ type: 'aggregate.set', aggregate, addProviders: [provider] });
}
