import type { Entity } from './entities.ts';

export const COMMIT_KEY = '["commit"]';

type Identified<Type extends Entity['type'], Field extends string> = Pick<
  Extract<Entity, { type: Type }>,
  'type' | (Field & keyof Extract<Entity, { type: Type }>)
>;

/** The fields of an entity that its key is made of. */
export type EntityId =
  | { readonly type: 'provider' | 'condition' | 'load'; readonly provider: string }
  | Identified<'capabilities', 'provider' | 'source'>
  | Identified<'aggregate', 'aggregate'>
  | Identified<'membership', 'aggregate' | 'provider'>
  | Identified<'identity', 'provider'>
  | Identified<'declaration', 'kind' | 'name'>
  | Identified<'policy', never>
  | Identified<'tenant', 'tenant'>
  | Identified<'share', 'tenant'>
  | Identified<'rebalance', 'rebalance'>
  | Identified<'step', 'rebalance' | 'step'>
  | Identified<'workload', 'workload'>
  | Identified<'instance', 'workload' | 'instance'>
  | Identified<'wait', 'workload' | 'instances'>
  | Identified<'window', 'partition'>
  | Identified<'receipts', 'sequence'>;

const KEY_FIELDS: Readonly<Record<Entity['type'], readonly string[]>> = {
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
};

/** A record's key is a JSON list of its type and the names that identify it. A wait goes by its first instance. */
export function entityKey(id: EntityId): string {
  const parts: unknown[] = [id.type];
  for (const field of KEY_FIELDS[id.type]) {
    const value = (id as Record<string, unknown>)[field];
    parts.push(Array.isArray(value) ? value[0] : value);
  }
  return JSON.stringify(parts);
}

export function parseEntityKey(key: string): EntityId {
  const [type, ...names] = JSON.parse(key) as [Entity['type'], ...unknown[]];
  const id: Record<string, unknown> = { type };
  for (const [index, field] of KEY_FIELDS[type].entries())
    id[field] = field === 'instances' ? [names[index]] : names[index];
  return id as EntityId;
}

export function workloadKey(workload: string): string {
  return entityKey({ type: 'workload', workload });
}

export function instanceKey(workload: string, instance: number): string {
  return entityKey({ type: 'instance', workload, instance });
}

/** No name has a control character. This one sorts a workload's keys directly after its name. */
export const TENANT_SEPARATOR = '\u001f';

/** A workload's key is its name, unless another tenant's workload had that key when it was created. */
export function qualifiedKey(name: string, tenant: string): string {
  return name + TENANT_SEPARATOR + tenant;
}

export function workloadNameOf(key: string): string {
  const end = key.indexOf(TENANT_SEPARATOR);
  return end < 0 ? key : key.slice(0, end);
}
