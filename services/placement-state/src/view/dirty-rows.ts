import { stringifyJson } from '@berth/api';
import {
  type ConditionEntity,
  type Entity,
  entityKey,
  ledgerRecord,
  providerNamesIn,
  type StateStore,
  type Tree,
  workloadDocument,
} from '@berth/state';
import type { ViewRow, ViewTable } from '@berth/transport';
import type { Change } from '../transaction/transaction.ts';
import { assignmentsDocument, onlyUsageVaries, providerRow, usageRow } from './rows.ts';

/** A change with its serialized ledger value, which is also its row in the view's `entities` table. */
export interface EncodedChange extends Change {
  readonly key: string;
  readonly value: string | null;
}

export function encodeChange(key: string, { before, after }: Change): EncodedChange {
  return { key, before, after, value: ledgerRecord(key, after).value };
}

type DocumentTable = Exclude<ViewTable, 'entities'>;

/** The view's rows that are behind the state. A row that changes several times between writes is written once. */
export class DirtyRows {
  readonly #state: StateStore;
  readonly #entities = new Map<string, string | null>();
  readonly #keys: Record<DocumentTable, Set<string>> = {
    providers: new Set(),
    usage: new Set(),
    workloads: new Set(),
    assignments: new Set(),
    roots: new Set(),
  };
  /** The trees whose row in `providers` is current apart from its placeholders. */
  readonly #hasCurrentTemplate = new WeakSet<Tree>();
  #fleetVersion: number;

  constructor(state: StateStore) {
    this.#state = state;
    this.#fleetVersion = state.fleet.version;
  }

  get size(): number {
    return Object.values(this.#keys).reduce((size, keys) => size + keys.size, this.#entities.size);
  }

  markCommit(entries: readonly EncodedChange[]): void {
    const { fleet } = this.#state;
    for (const { name, tree } of fleet.changedSince(this.#fleetVersion)) {
      this.#keys.usage.add(name);
      if (!tree || !this.#hasCurrentTemplate.has(tree) || !onlyUsageVaries(tree)) this.#keys.providers.add(name);
    }
    this.#fleetVersion = fleet.version;
    for (const entry of entries) this.#mark(entry);
  }

  /** For a rebuild. That visits every entity, so an instance need not mark the rows of its host and its workload. */
  markEntity(entity: Entity): void {
    const entry = encodeChange(entityKey(entity), { before: undefined, after: entity });
    if (entity.type === 'instance' || entity.type === 'wait') this.#entities.set(entry.key, entry.value);
    else this.#mark(entry);
  }

  /** Renders and clears all dirty rows. The state must match the commit with this sequence. */
  take(sequence: number): ViewRow[] {
    const rows: ViewRow[] = [];
    for (const [key, value] of this.#entities) rows.push({ table: 'entities', key, value });
    this.#entities.clear();
    for (const [table, keys] of Object.entries(this.#keys) as Array<[DocumentTable, Set<string>]>) {
      for (const key of keys) rows.push({ table, key, value: this.#render(table, key, sequence) ?? null });
      keys.clear();
    }
    return rows;
  }

  #mark({ key, value, before, after }: EncodedChange): void {
    const { providers, usage, workloads, assignments, roots } = this.#keys;
    for (const entity of [before, after]) {
      // Schedulers load the `entities` table at their start, and don't need receipts.
      if (!entity || entity.type === 'receipts') continue;
      this.#entities.set(key, value);
      if ('workload' in entity) workloads.add(entity.workload);
      if (entity.type === 'instance') assignments.add(entity.host).add(entity.move?.host ?? entity.host);
      if (entity.type === 'condition') this.#markCondition(entity.provider, conditionIn(before), conditionIn(after));
      if (entity.type === 'load') this.#markRootOf(entity.provider);
      if (entity.type !== 'provider') continue;
      providers.add(entity.provider);
      usage.add(entity.provider);
      if (!before || !after) assignments.add(entity.provider);
      for (const child of providerNamesIn(entity).slice(1)) roots.add(child);
    }
  }

  #markCondition(name: string, before: Partial<ConditionEntity>, after: Partial<ConditionEntity>): void {
    if (before.cleaning !== after.cleaning || before.stopping !== after.stopping) this.#keys.assignments.add(name);
    this.#markRootOf(name);
    // A pool's drain says which of its users are on silent hosts.
    if (before.down === after.down) return;
    for (const pool of this.#state.fleet.hosts.get(name)?.pools ?? [])
      if (pool.condition.drain) this.#markRootOf(pool.name);
  }

  #markRootOf(name: string): void {
    const root = this.#state.fleet.provider(name)?.root?.name;
    if (root === undefined) return;
    this.#keys.providers.add(root);
    this.#keys.usage.add(root);
  }

  #render(table: DocumentTable, key: string, sequence: number): string | undefined {
    const { fleet } = this.#state;
    if (table === 'workloads') {
      const workload = fleet.workload(key);
      return workload && stringifyJson(workloadDocument(workload));
    }
    const tree = fleet.provider(key)?.tree;
    if (table === 'roots') return tree?.name === key ? undefined : tree?.name;
    if (tree?.name !== key) return undefined;
    if (table === 'usage') return usageRow(tree);
    if (table === 'assignments') return JSON.stringify(assignmentsDocument(tree, sequence));
    if (onlyUsageVaries(tree)) this.#hasCurrentTemplate.add(tree);
    else this.#hasCurrentTemplate.delete(tree);
    return providerRow(tree, fleet);
  }
}

function conditionIn(entity: Change['after']): Partial<ConditionEntity> {
  return entity?.type === 'condition' ? entity : {};
}
