// The columns of a sheet of hosts, and how their cells are read.
import { didYouMean, isSized, quote, readSize } from '@berth/api';
import { CLASSES_BY_FLAG } from '../output/amounts.ts';

/** A cell can't be read. */
export class BadCell extends Error {}

/** Each with the other headings that mean it. */
const FIELDS = {
  name: ['host', 'hostname', 'host name', 'provider', 'server', 'server name', 'node', 'node name', 'fqdn'],
  gpus: ['gpu', 'gpu count'],
  'gpu model': ['gpu type'],
  'gpu capabilities': [],
  capabilities: ['capability'],
  'operator capabilities': [],
  aggregates: ['aggregate'],
  status: [],
  reason: [],
  'machine id': ['machineid'],
  pool: ['shared'],
  baremetal: ['bare metal'],
  'ttl seconds': ['ttlseconds'],
  notes: [
    'note',
    'comment',
    'comments',
    'remarks',
    'description',
    'serial',
    'serial number',
    'asset tag',
    'vendor',
    'ip',
    'ip address',
  ],
};
export type SheetField = keyof typeof FIELDS;

export type Column =
  | { readonly kind: 'field'; readonly key: SheetField }
  | { readonly kind: 'level'; readonly key: string }
  /** `unit` is that of a plain number, if the heading gives one. */
  | { readonly kind: 'class'; readonly key: string; readonly unit?: string };

const FIELDS_BY_HEADING = new Map(
  Object.entries(FIELDS).flatMap(([field, others]) => [field, ...others].map((each) => [each, field as SheetField])),
);
export const CLASSES_BY_HEADING = new Map([
  ...CLASSES_BY_FLAG,
  ...['cpu', 'vcpu', 'vcpus', 'cores', 'cpu cores', 'cpu count'].map((each) => [each, 'VCPU'] as const),
  ...['ram', 'mem', 'memory size'].map((each) => [each, 'MEMORY_MB'] as const),
  ...['storage', 'disk size'].map((each) => [each, 'DISK_GB'] as const),
]);
/** The levels and classes that need no prefix. */
export const PLAIN_LEVELS = ['region', 'site', 'datacenter', 'zone', 'room', 'row', 'rack', 'chassis'];
const ZONE_HEADINGS = ['az', 'availability zone'];
const PLAIN_CLASSES = /^(CUSTOM_\w+|PCPU|VGPU|PGPU|FPGA|GPU_MILLI|GPU_MIG|SRIOV_NET_VF|PCI_DEVICE|IPV4_ADDRESS)$/;
const PREFIXED = /^(topology|resource|inventory)\s*[.:]\s*(.+)$/i;
const WITH_UNIT = /^([\w ]+?) ?[([]?([mgtp])i?b[)\]]?$/;

/** What people type in a cell that is meant to be empty. */
export const NO_VALUE = /^([-–—]|n\/a|none)$/i;
const FORMULA_ERROR = /^#(N\/A|(REF|VALUE|NUM|NULL|DIV\/0|ERROR)!|NAME\?)$/;

export function isNameHeading(heading: string): boolean {
  return FIELDS_BY_HEADING.get(wordsOf(heading)) === 'name';
}

function wordsOf(heading: string): string {
  return heading
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ');
}

export function columnOf(heading: string): Column | undefined {
  const words = wordsOf(heading);
  const field = heading.startsWith('#') ? 'notes' : FIELDS_BY_HEADING.get(words);
  if (field) return { kind: 'field', key: field };
  if (PLAIN_LEVELS.includes(words)) return { kind: 'level', key: words };
  if (ZONE_HEADINGS.includes(words)) return { kind: 'level', key: 'zone' };
  const [, prefix, name = heading] = PREFIXED.exec(heading) ?? [];
  if (prefix?.toLowerCase() === 'topology')
    return { kind: 'level', key: name === name.toUpperCase() && prefix !== 'topology' ? name.toLowerCase() : name };
  if (prefix || PLAIN_CLASSES.test(name.toUpperCase()))
    return { kind: 'class', key: name.toUpperCase(), unit: isSized(name.toUpperCase()) ? name.at(-2) : undefined };
  const [, stem = words, unit] = WITH_UNIT.exec(words) ?? [];
  const key = CLASSES_BY_HEADING.get(stem);
  return key && (!unit || isSized(key)) ? { kind: 'class', key, unit } : undefined;
}

export function describeUnknownColumns(headings: readonly string[]): string {
  const known = [...Object.keys(FIELDS), ...CLASSES_BY_FLAG.keys(), ...PLAIN_LEVELS];
  const named = headings.map((heading) => {
    const words = wordsOf(heading);
    const candidates = known.filter((each) => each[0] === words[0]);
    return quote(heading) + didYouMean(words, candidates);
  });
  const subject = named.length > 1 ? `the columns ${named.join(', ')} are` : `the column ${named[0]} is`;
  return `${subject} unknown; start a heading with # to skip it, or write resource.CLASS or topology.LEVEL`;
}

export function readAmount(text: string, resourceClass: string, unit?: string): number {
  const [grouped = '', separator] = /^[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?!\d)/.exec(text) ?? [];
  const digits = grouped.replace(/\D/g, '');
  // Nobody writes decimals of a count or of a megabyte, unless they are zeros.
  const isWhole = text === grouped && (!isSized(resourceClass) || unit?.toUpperCase() === 'M');
  const mayBeDecimals = /[.,]/.test(separator ?? '') && digits.length < 7;
  if (mayBeDecimals && !(isWhole && !digits.endsWith('000')))
    throw new BadCell(`${quote(text)} may have a thousands separator or decimals; write ${digits}, or fewer decimals`);
  const number = (digits + text.slice(grouped.length)).replace(',', '.');
  if (!isSized(resourceClass)) {
    if (/^\d{1,15}(\.0+)?$/.test(number)) return Number(number);
    throw new BadCell(`${quote(text)} must be a whole number from 0`);
  }
  const isPlain = /^[\d.]+$/.test(number);
  if (isPlain && !unit && Number(number) !== 0)
    throw new BadCell(`${quote(text)} has no unit; write ${text}G or ${text}M, or end the heading with (GB) or (MB)`);
  const size = readSize(resourceClass, isPlain ? number + (unit ?? 'G') : number, { roundsDown: true });
  if (typeof size === 'number') return size;
  throw new BadCell(`${quote(text)} ${size.problem}`);
}

export function readYesOrNo(text: string): boolean {
  if (/^(yes|y|true|x|1|no|n|false|0)$/i.test(text)) return !/^[nf0]/i.test(text);
  throw new BadCell(`${quote(text)} must be yes or no`);
}

/** Spaces separate only capabilities, as an aggregate's name may have some. JSON can hold any name. */
export function readList(text: string, field: SheetField): string[] {
  if (!text.startsWith('["'))
    return text
      .split(field === 'aggregates' ? /[,;|\r\n]/ : /[,;|\s]/)
      .map((item) => item.trim())
      .filter(Boolean);
  try {
    return JSON.parse(text);
  } catch {
    throw new BadCell(`${quote(text)} is not a JSON list`);
  }
}

/** Under a class, n/a may stand for an amount that nobody has looked up, so it is not taken for none. */
export function readCell(cell: string, { kind }: Column): string {
  if (FORMULA_ERROR.test(cell.trim())) throw new BadCell(`${quote(cell)} is the error of a formula`);
  const isUnknownAmount = kind === 'class' && cell.includes('/');
  return NO_VALUE.test(cell.trim()) && !isUnknownAmount ? '' : readText(cell);
}

/** A spreadsheet marks text with an apostrophe. */
export function readText(cell: string): string {
  return cell.startsWith("'") ? cell.slice(1) : cell.trim();
}
