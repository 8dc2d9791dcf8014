import { type Entity, entityKey } from '@berth/contracts';
import { namesIn, type Tree, workloadDocument } from '@berth/fleet';
import { type Books, encodeValue } from '@berth/ledger';
import type { Row, Table } from '@berth/view';
import type { Change } from '../machine/transaction.ts';
import { assignmentsDocument, isPlain, providerRow, usageRow } from './documents.ts';

/** The view's rows that are behind the books. However often a row changes meanwhile, it is written once. */
export class StaleRows {
  readonly #books: Books;
  readonly #keys: Record<Table, Set<string>> = {
    entities: new Set(),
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
    return Object.values(this.#keys).reduce((size, keys) => size + keys.size, 0);
  }

  noteCommit(changes: ReadonlyMap<string, Change>): void {
    const { fleet } = this.#books;
    for (const { name, tree } of fleet.changedSince(this.#fleetVersion)) {
      this.#keys.usage.add(name);
      if (!tree || !this.#written.has(tree) || !isPlain(tree)) this.#keys.providers.add(name);
    }
    this.#fleetVersion = fleet.version;
    for (const [key, change] of changes) this.#note(key, change);
  }

  /** For a rebuild, which meets every entity: an instance's host and workload get their own turn. */
  noteEntity(entity: Entity): void {
    const key = entityKey(entity);
    if (entity.type === 'instance' || entity.type === 'wait') this.#keys.entities.add(key);
    else this.#note(key, { before: undefined, after: entity });
  }

  /** Renders them all. The books must be as of the commit with the given sequence. */
  take(sequence: number): Row[] {
    const rows: Row[] = [];
    for (const [table, keys] of Object.entries(this.#keys) as Array<[Table, Set<string>]>) {
      for (const key of keys) rows.push({ table, key, value: this.#render(table, key, sequence) ?? null });
      keys.clear();
    }
    return rows;
  }

  #note(key: string, { before, after }: Change): void {
    const { entities, providers, usage, workloads, assignments, roots } = this.#keys;
    for (const entity of [before, after]) {
      // Schedulers start from the entities, and have no use for receipts.
      if (!entity || entity.type === 'receipts') continue;
      entities.add(key);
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

  #render(table: Table, key: string, sequence: number): string | undefined {
    const { fleet, entities } = this.#books;
    if (table === 'entities') return render(entities.get(key), encodeValue);
    if (table === 'workloads')
      return render(fleet.workload(key), (workload) => JSON.stringify(workloadDocument(workload)));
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

function render<Value>(value: Value | undefined, toText: (value: Value) => string): string | undefined {
  return value === undefined ? undefined : toText(value);
}

function cleaningOf(entity: Change['after']): string | undefined {
  return entity?.type === 'condition' ? entity.cleaning : undefined;
}
