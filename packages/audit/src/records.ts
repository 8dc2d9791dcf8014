// Parses ledger records without the services' decoder, so that the audit doesn't inherit its bugs.
import type { Commit, Entity } from '@berth/state/formats';

export type LedgerValue = Entity | Commit;

const FORMAT = 2;

/** In a workload's key, this separates the name from the tenant. */
export const KEY_SEPARATOR = '\u001f';

/** For each type of record, the fields that follow the type in its key. */
const KEY_FIELDS: Readonly<Record<LedgerValue['type'], readonly string[]>> = {
  provider: ['provider'],
  condition: ['provider'],
  load: ['provider'],
  capabilities: ['provider', 'source'],
  aggregate: ['aggregate'],
  membership: ['aggregate', 'provider'],
  identity: ['provider'],
  declaration: ['kind', 'name'],
  policy: [],
  tenant: ['tenant'],
  share: ['tenant'],
  rebalance: ['rebalance'],
  step: ['rebalance', 'step'],
  workload: ['workload'],
  instance: ['workload', 'instance'],
  wait: ['workload', 'instances'],
  window: ['partition'],
  receipts: ['sequence'],
  commit: [],
};

export function keyOf(type: LedgerValue['type'], ...names: unknown[]): string {
  return JSON.stringify([type, ...names]);
}

/** Parses a record's value and works out the key that it should have. Throws if the value is malformed. */
export function parseRecord(text: string): { key: string; value: LedgerValue } {
  const { v, ...value } = JSON.parse(text);
  if (!(v >= 1 && v <= FORMAT)) throw new Error(`it has format ${v}, and this release reads formats up to ${FORMAT}`);
  if (!Object.hasOwn(KEY_FIELDS, value.type)) throw new Error('it is of no known type');
  // A wait is keyed by the first of its instances.
  const names = KEY_FIELDS[value.type as LedgerValue['type']].map((field) => [value[field]].flat()[0]);
  return { key: keyOf(value.type, ...names), value };
}
