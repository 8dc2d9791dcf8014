import type { Entity } from '@berth/contracts';
import { type Head, type ListedTable, type View, ViewUnavailable } from '@berth/view';
import { AGREES, type ComparedTable } from './documents.ts';
import type { Finding } from './finding.ts';
import { parseRecord } from './records.ts';
import { type Register, treeOf } from './register.ts';
import type { Replay } from './replay.ts';

const PAGE_ROWS = 500;

/** The commit up to which the view was compared, or why it couldn't be. */
export type ViewVerdict = { readonly sequence: number } | { readonly skipped: string };

/**
 * Compares the view with the books, though both keep changing. Each page of the view says which commit it shows, so
 * the replay is brought to just that commit before the page is looked at.
 */
export class ViewComparison {
  readonly violations: Finding[] = [];
  readonly #view: View;
  readonly #replay: Replay;
  readonly #register: Register;
  #generation: string | undefined;

  constructor(view: View, replay: Replay) {
    this.#view = view;
    this.#replay = replay;
    this.#register = replay.auditor.register;
  }

  /** The view is a cache, so it is no violation that it is away, old or being rebuilt. */
  async run(): Promise<ViewVerdict> {
    try {
      await this.#align((await this.#view.get('entities', [])).head);
      await this.#compareEntities();
      await this.#compareList('providers', 'provider');
      await this.#compareList('workloads', 'workload');
      const roots = [...this.#register.all('provider')];
      await this.#compareRows(
        'assignments',
        roots.map(({ provider }) => provider),
      );
      await this.#compareRows(
        'roots',
        roots.flatMap(treeOf).map(({ provider }) => provider),
      );
      return { sequence: this.#replay.sequence };
    } catch (error) {
      if (error instanceof ViewUnavailable) return { skipped: error.message };
      throw error;
    }
  }

  async #compareEntities(): Promise<void> {
    const unseen = new Set(this.#register.entities.keys());
    for await (const { head, rows } of this.#view.scan()) {
      await this.#align(head);
      for (const row of rows) {
        const key = attempt(() => parseRecord(row).key) ?? 'that is not a record';
        unseen.delete(key);
        this.#compare('entities', key, row);
      }
    }
    const isMirrored = (key: string): boolean => !key.startsWith('["receipts"');
    await this.#compareRows('entities', [...unseen].filter(isMirrored));
  }

  async #compareList(table: ListedTable, type: 'provider' | 'workload'): Promise<void> {
    const nameOf = (entity: Extract<Entity, { type: typeof type }>): string =>
      entity.type === 'provider' ? entity.provider : entity.workload;
    const unseen = new Set([...this.#register.all(type)].map(nameOf));
    let after: string | undefined;
    do {
      const { head, rows } = await this.#view.list(table, after, PAGE_ROWS);
      await this.#align(head);
      for (const [key, row] of rows) {
        unseen.delete(key);
        this.#compare(table, key, row);
      }
      after = rows[PAGE_ROWS - 1]?.[0];
    } while (after !== undefined);
    await this.#compareRows(table, [...unseen]);
  }

  /** A row that a listing lacked may have gone meanwhile, so it too is asked for by its key. */
  async #compareRows(table: ComparedTable, keys: readonly string[]): Promise<void> {
    for (let first = 0; first < keys.length; first += PAGE_ROWS) {
      const page = keys.slice(first, first + PAGE_ROWS);
      const { head, rows } = await this.#view.get(table, page);
      await this.#align(head);
      for (const [index, key] of page.entries()) this.#compare(table, key, rows[index]);
    }
  }

  #compare(table: ComparedTable, key: string, row: string | undefined): void {
    if (attempt(() => AGREES[table](key, row, this.#register))) return;
    this.#note(`in ${table}, the row ${key} ${row === undefined ? 'is missing' : 'differs from the ledger'}`);
  }

  async #align({ generation, ledger, sequence }: Head): Promise<void> {
    const replay = this.#replay;
    this.#generation ??= generation;
    if (generation !== this.#generation) throw new ViewUnavailable('the view was rebuilt while it was read');
    const isReached = await replay.reach(sequence);
    if (replay.auditor.commit?.ledger !== ledger) throw new ViewUnavailable('the view is of another ledger');
    if (!isReached) this.#note(`the view shows commit ${sequence}, which the ledger has lost`);
    if (replay.sequence !== sequence || !replay.isExact)
      throw new ViewUnavailable(`the view shows commit ${sequence}, to which the ledger can't be replayed`);
  }

  #note(message: string): void {
    this.violations.push({ rule: 'view', message, sequence: this.#replay.sequence });
  }
}

/** Anything may have been written to Redis, and what can't be read is one more difference. */
function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
