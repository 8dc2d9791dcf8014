import { type Metadata, nearestName, quote } from '@berth/api';
import { distance } from 'fastest-levenshtein';
import type { AggregateEntity } from '../formats/entities.ts';
import type { Provider } from './provider.ts';

/** The rules that an aggregate's metadata sets for its members. Invalid values are left out. */
export interface AggregateSettings {
  maxInstances?: number;
  maxIoOps?: number;
  readonly ratios: Map<string, number>;
  zone?: string;
  tenants?: ReadonlySet<string>;
  isolated?: boolean;
}

export interface Aggregate {
  readonly name: string;
  entity: AggregateEntity | undefined;
  rules: AggregateSettings;
  readonly members: Set<Provider>;
  /** The members that are shared pools. */
  readonly pools: Set<Provider>;
}

interface MetadataKey {
  readonly expected: string;
  /** Sets the rule and returns true, or returns false if the text is invalid. */
  read(text: string, rules: AggregateSettings): boolean;
}

const DECIMAL = /^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const MAX_TYPO_DISTANCE = 3;

const METADATA_KEYS = new Map<string, MetadataKey>([
  ['max_instances_per_host', limitKey('maxInstances')],
  ['max_io_ops_per_host', limitKey('maxIoOps')],
  ['cpu_allocation_ratio', ratioKey('VCPU')],
  ['ram_allocation_ratio', ratioKey('MEMORY_MB')],
  ['disk_allocation_ratio', ratioKey('DISK_GB')],
  ['availability_zone', fieldKey('zone', "a zone's name", (text) => text || undefined)],
  ['filter_tenant_id', fieldKey('tenants', 'a comma-separated list of tenants', readList)],
  ['isolated', fieldKey('isolated', 'true or false', readBoolean)],
]);

/** Parses the rules in the metadata. */
export function readMetadata(metadata: Metadata): AggregateSettings {
  const rules: AggregateSettings = { ratios: new Map() };
  for (const [name, value] of Object.entries(metadata)) METADATA_KEYS.get(name)?.read(String(value).trim(), rules);
  return rules;
}

type MetadataPatch = Readonly<Record<string, Metadata[string] | null>>;

/** Leaves the invalid values out of a change, with a warning for each of them and for each likely misspelt key. */
export function checkMetadataPatch(
  patch: MetadataPatch,
  stored: Metadata,
): { patch: MetadataPatch; warnings: string[]; errors: string[] } {
  const [warnings, errors]: [string[], string[]] = [[], []];
  const valid = Object.entries(patch).filter(([name, value]) => {
    if (value === null) return true;
    const key = METADATA_KEYS.get(name);
    const nearest = key ? undefined : nearestName(name, METADATA_KEYS.keys());
    if (nearest && distance(name.toLowerCase(), nearest) <= MAX_TYPO_DISTANCE)
      warnings.push(`${name} is kept, but means nothing to Berth (did you mean ${nearest}?)`);
    if (!key || key.read(String(value).trim(), { ratios: new Map() })) return true;
    const kept = stored[name] === undefined ? '' : `; it stays ${quote(String(stored[name]))}`;
    const problem = `${quote(String(value))} is not ${key.expected}`;
    warnings.push(`${name} is ignored: ${problem}${kept}`);
    errors.push(`metadata.${name}: ${problem}`);
    return false;
  });
  return { patch: Object.fromEntries(valid), warnings, errors };
}

function fieldKey<Field extends Exclude<keyof AggregateSettings, 'ratios'>>(
  field: Field,
  expected: string,
  parse: (text: string) => AggregateSettings[Field] | undefined,
): MetadataKey {
  return {
    expected,
    read(text, rules) {
      const value = parse(text);
      if (value !== undefined) rules[field] = value;
      return value !== undefined;
    },
  };
}

function limitKey(field: 'maxInstances' | 'maxIoOps'): MetadataKey {
  return fieldKey(field, 'a whole number from 0', (text) =>
    Number.isInteger(readNumber(text)) ? Number(text) : undefined,
  );
}

function ratioKey(resourceClass: string): MetadataKey {
  return {
    expected: 'a number above 0',
    read(text, rules) {
      const ratio = readNumber(text);
      const valid = Number.isFinite(ratio) && ratio > 0;
      if (valid) rules.ratios.set(resourceClass, ratio);
      return valid;
    },
  };
}

function readNumber(text: string): number {
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}

function readList(text: string): Set<string> | undefined {
  const items = text.split(',').map((item) => item.trim());
  return items.some(Boolean) ? new Set(items.filter(Boolean)) : undefined;
}

function readBoolean(text: string): boolean | undefined {
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
}
