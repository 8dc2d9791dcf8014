import { type Entity, entityKey } from '@berth/contracts';
import { namesIn, type Tree, workloadDocument } from '@berth/fleet';
import { type Books, ledgerRecord } from '@berth/ledger';
import type { Row, Table } from '@berth/view';
import type { Change } from '../machine/transaction.ts';
import { assignmentsDocument, isPlain, providerRow, usageRow } from './documents.ts';

/** A change, and its record's value in the ledger. That is also its row in `entities`. */
export interface Entry extends Change {
  readonly key: string;
  readonly value: string | null;
}

export function entryOf(key: string, { before, after }: Change): Entry {
  return { key, before, after, value: ledgerRecord(key, after).value };
}

type Document = Exclude<Table, 'entities'>;

/** The view's rows that are behind the books. However often a row changes meanwhile, it is written once. */
export class StaleRows {
  readonly #books: Books;
  readonly #entities = new Map<string, string | null>();
  readonly #keys: Record<Document, Set<string>> = {
    providers: new Set(),
    usage: new Set(),
    workloads: new Set(),
    assignments: new Set(),
    roots: new Set(),
  };
  /** The trees whose row in `providers` needs nothing but its blanks filled anew. */
  readonly #written = new WeakSet<Tree>();
  #fleetVersion: number;

  constructor(books: Books) {
    this.#books = books;
    this.#fleetVersion = books.fleet.version;
  }

  get size(): number {
    return Object.values(this.#keys).reduce((size, keys) => size + keys.size, this.#entities.size);
  }

  noteCommit(entries: readonly Entry[]): void {
    const { fleet } = this.#books;
    for (const { name, tree } of fleet.changedSince(this.#fleetVersion)) {
      this.#keys.usage.add(name);
      if (!tree || !this.#written.has(tree) || !isPlain(tree)) this.#keys.providers.add(name);
    }
    this.#fleetVersion = fleet.version;
    for (const entry of entries) this.#note(entry);
  }

  /** For a rebuild, which meets every entity: an instance's host and workload get their own turn. */
  noteEntity(entity: Entity): void {
    const entry = entryOf(entityKey(entity), { before: undefined, after: entity });
    if (entity.type === 'instance' || entity.type === 'wait') this.#entities.set(entry.key, entry.value);
    else this.#note(entry);
  }

  /** Renders them all. The books must be as of the commit with the given sequence. */
  take(sequence: number): Row[] {
    const rows: Row[] = [];
    for (const [key, value] of this.#entities) rows.push({ table: 'entities', key, value });
    this.#entities.clear();
    for (const [table, keys] of Object.entries(this.#keys) as Array<[Document, Set<string>]>) {
      for (const key of keys) rows.push({ table, key, value: this.#render(table, key, sequence) ?? null });
      keys.clear();
    }
    return rows;
  }

  #note({ key, value, before, after }: Entry): void {
    const { providers, usage, workloads, assignments, roots } = this.#keys;
    for (const entity of [before, after]) {
      // Schedulers start from the entities, and have no use for receipts.
      if (!entity || entity.type === 'receipts') continue;
      this.#entities.set(key, value);
      if ('workload' in entity) workloads.add(entity.workload);
      if (entity.type === 'instance') assignments.add(entity.host).add(entity.move?.host ?? entity.host);
      if (entity.type === 'condition' && cleaningOf(before) !== cleaningOf(after))
        assignments.add(entity.provider);
      if (entity.type === 'condition') this.#noteRootOf(entity.provider);
      if (entity.type !== 'provider') continue;
      providers.add(entity.provider);
      usage.add(entity.provider);
      if (!before || !after) assignments.add(entity.provider);
      for (const child of namesIn(entity).slice(1)) roots.add(child);
    }
  }

  #noteRootOf(name: string): void {
    const root = this.#books.fleet.provider(name)?.root?.name;
    if (root === undefined) return;
    this.#keys.providers.add(root);
    this.#keys.usage.add(root);
  }

  #render(table: Document, key: string, sequence: number): string | undefined {
    const { fleet } = this.#books;
    if (table === 'workloads') {
      const workload = fleet.workload(key);
      return workload && JSON.stringify(workloadDocument(workload));
    }
    const tree = fleet.provider(key)?.tree;
    if (table === 'roots') return tree?.name === key ? undefined : tree?.name;
    if (tree?.name !== key) return undefined;
    if (table === 'usage') return usageRow(tree);
    if (table === 'assignments') return JSON.stringify(assignmentsDocument(tree, sequence));
    if (isPlain(tree)) this.#written.add(tree);
    else this.#written.delete(tree);
    return providerRow(tree, fleet);
  }
}

function cleaningOf(entity: Change['after']): string | undefined {
  return entity?.type === 'condition' ? entity.cleaning : undefined;
}
