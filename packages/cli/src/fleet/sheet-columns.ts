// The columns of a sheet of hosts, and how their cells are read.
import { didYouMean, isSized, quote, readSize } from '@berth/api';
import { CLASSES_BY_FLAG } from '../output/amounts.ts';

/** A cell or a heading can't be read. */
export class BadCell extends Error {}

/** Each with the other headings that mean it. */
const FIELDS = {
  name: ['host', 'hostname', 'host name', 'provider', 'server', 'node'],
  gpus: ['gpu', 'gpu count'],
  'gpu model': [],
  'gpu capabilities': [],
  capabilities: ['capability'],
  'operator capabilities': [],
  aggregates: ['aggregate'],
  status: [],
  pool: ['shared'],
  baremetal: ['bare metal'],
  'ttl seconds': ['ttlseconds'],
  notes: ['note', 'comment', 'comments'],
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
const CLASSES_BY_HEADING = new Map([
  ...CLASSES_BY_FLAG,
  ...['cpu', 'vcpu', 'vcpus', 'cores'].map((each) => [each, 'VCPU'] as const),
  ...['ram', 'mem'].map((each) => [each, 'MEMORY_MB'] as const),
]);
/** The levels and classes that need no prefix. */
export const PLAIN_LEVELS = ['region', 'zone', 'room', 'row', 'rack', 'chassis'];
const PLAIN_CLASSES = /^(CUSTOM_\w+|PCPU|VGPU|PGPU|FPGA|GPU_MILLI|GPU_MIG|SRIOV_NET_VF|PCI_DEVICE|IPV4_ADDRESS)$/;
const PREFIXED = /^(topology|resource|inventory)\s*[.:]\s*(.+)$/i;
const WITH_UNIT = /^(\w+) ?[([]?([mgtp])i?b[)\]]?$/;

export function isNameHeading(heading: string): boolean {
  return FIELDS_BY_HEADING.get(wordsOf(heading)) === 'name';
}

function wordsOf(heading: string): string {
  return heading
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ');
}

export function columnOf(heading: string): Column {
  const words = wordsOf(heading);
  const field = heading.startsWith('#') ? 'notes' : FIELDS_BY_HEADING.get(words);
  if (field) return { kind: 'field', key: field };
  if (PLAIN_LEVELS.includes(words)) return { kind: 'level', key: words };
  const [, prefix, name = heading] = PREFIXED.exec(heading) ?? [];
  if (prefix?.toLowerCase() === 'topology')
    return { kind: 'level', key: name === name.toUpperCase() && prefix !== 'topology' ? name.toLowerCase() : name };
  if (prefix || PLAIN_CLASSES.test(name.toUpperCase()))
    return { kind: 'class', key: name.toUpperCase(), unit: isSized(name.toUpperCase()) ? name.at(-2) : undefined };
  const [, stem = words, unit] = WITH_UNIT.exec(words) ?? [];
  const key = CLASSES_BY_HEADING.get(stem);
  if (key && (!unit || isSized(key))) return { kind: 'class', key, unit };
  const similar = didYouMean(words, [...Object.keys(FIELDS), ...CLASSES_BY_FLAG.keys(), ...PLAIN_LEVELS]);
  const others =
    'write resource.CLASS for a resource class or topology.LEVEL for a level, or start it with # to skip it';
  throw new BadCell(`the column ${quote(heading)} is unknown${similar}; ${others}`);
}

export function readAmount(text: string, resourceClass: string, unit?: string): number {
  if (/^[1-9]\d{0,2}([.,'’\s]\d{3})+(?!\d)/.test(text))
    throw new BadCell(
      `${quote(text)} may have a thousands separator or decimals; write it with neither, or with fewer decimals`,
    );
  const number = text.replace(',', '.');
  if (!isSized(resourceClass)) {
    if (/^\d{1,15}(\.0+)?$/.test(number)) return Number(number);
    throw new BadCell(`${quote(text)} must be a whole number from 0`);
  }
  const isPlain = /^[\d.]+$/.test(number);
  if (isPlain && !unit && Number(number) !== 0)
    throw new BadCell(`${quote(text)} has no unit; write ${text}G or ${text}M, or end the heading with (GB) or (MB)`);
  const size = readSize(resourceClass, isPlain ? number + (unit ?? 'G') : number);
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

/** A spreadsheet marks text with an apostrophe. */
export function readText(cell: string): string {
  return cell.startsWith("'") ? cell.slice(1) : cell.trim();
}
