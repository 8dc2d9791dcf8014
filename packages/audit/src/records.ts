import type { Commit, Entity } from '@berth/contracts';

export type Stored = Entity | Commit;

const FORMAT = 1;

/** The fields that follow the type in a record's key. */
const KEY_FIELDS: Readonly<Record<Stored['type'], readonly string[]>> = {
  provider: ['provider'],
  condition: ['provider'],
  capabilities: ['provider', 'source'],
  aggregate: ['aggregate'],
  membership: ['aggregate', 'provider'],
  policy: [],
  workload: ['workload'],
  instance: ['workload', 'instance'],
  wait: ['workload', 'instances'],
  window: ['partition'],
  receipts: ['sequence'],
  commit: [],
};

export function keyOf(type: Stored['type'], ...names: unknown[]): string {
  return JSON.stringify([type, ...names]);
}

/** A record's value, and the key that it belongs under. Throws what is wrong with it. */
export function parseRecord(text: string): { key: string; value: Stored } {
  const { v, ...value } = JSON.parse(text);
  if (v !== FORMAT) throw new Error(`it has format ${v}, and this release reads format ${FORMAT}`);
  if (!Object.hasOwn(KEY_FIELDS, value.type)) throw new Error('it is of no known type');
  // A wait goes by the first of its instances.
  const names = KEY_FIELDS[value.type as Stored['type']].map((field) => [value[field]].flat()[0]);
  return { key: keyOf(value.type, ...names), value };
}
