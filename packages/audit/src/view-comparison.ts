import { type ListedTable, type View, type ViewHead, ViewUnavailable } from '@berth/transport';
import type { Finding } from './finding.ts';
import { parseRecord } from './records.ts';
import type { LedgerReplay } from './replay.ts';
import { type ReplayedState, treeOf } from './replayed-state.ts';
import { type ComparedTable, ROW_CHECKS } from './view-rows.ts';

const PAGE_ROWS = 500;

/** The commit up to which the view was compared, or the reason why it could not be compared. */
export type ViewOutcome = { readonly sequence: number } | { readonly skipped: string };

/**
 * Compares the view with the ledger while both keep changing. Each page read from the view names the commit that it
 * reflects, so the replay is advanced to exactly that commit before the page is compared.
 */
export class ViewComparison {
  readonly violations: Finding[] = [];
  readonly #view: View;
  readonly #replay: LedgerReplay;
  readonly #state: ReplayedState;
  #generation: string | undefined;

  constructor(view: View, replay: LedgerReplay) {
    this.#view = view;
    this.#replay = replay;
    this.#state = replay.auditor.state;
  }

  /** The view is only a cache, so it is no violation if it is unreachable, stale or being rebuilt. */
  async run(): Promise<ViewOutcome> {
    try {
      await this.#replayToHead((await this.#view.get('entities', [])).head);
      await this.#compareEntities();
      const nameOf = ({ provider }: { provider: string }): string => provider;
      await this.#compareList('providers', Array.from(this.#state.all('provider'), nameOf));
      const workloads = Array.from(this.#state.all('workload'), ({ workload }) => workload);
      await this.#compareList('workloads', workloads);
      const roots = [...this.#state.all('provider')];
      await this.#compareRows('assignments', roots.map(nameOf));
      await this.#compareRows('roots', roots.flatMap(treeOf).map(nameOf));
      return { sequence: this.#replay.sequence };
    } catch (error) {
      if (error instanceof ViewUnavailable) return { skipped: error.message };
      throw error;
    }
  }

  async #compareEntities(): Promise<void> {
    const unseen = new Set(this.#state.entities.keys());
    for await (const { head, rows } of this.#view.scan()) {
      await this.#replayToHead(head);
      for (const row of rows) {
        const key = orUndefined(() => parseRecord(row).key) ?? 'that is not a record';
        unseen.delete(key);
        this.#compare('entities', key, row);
      }
    }
    // The view doesn't hold `receipts`, the records of request ids that were already answered.
    const isMirrored = (key: string): boolean => !key.startsWith('["receipts"');
    await this.#compareRows('entities', [...unseen].filter(isMirrored));
  }

  async #compareList(table: ListedTable, names: readonly string[]): Promise<void> {
    const unseen = new Set(names);
    let after: string | undefined;
    do {
      const { head, rows } = await this.#view.list(table, after, PAGE_ROWS);
      await this.#replayToHead(head);
      for (const [key, row] of rows) {
        unseen.delete(key);
        this.#compare(table, key, row);
      }
      after = rows[PAGE_ROWS - 1]?.[0];
    } while (after !== undefined);
    await this.#compareRows(table, [...unseen]);
  }

  /** Also used for rows that a listing lacked, because they may have been deleted during the listing. */
  async #compareRows(table: ComparedTable, keys: readonly string[]): Promise<void> {
    for (let first = 0; first < keys.length; first += PAGE_ROWS) {
      const page = keys.slice(first, first + PAGE_ROWS);
      const { head, rows } = await this.#view.get(table, page);
      await this.#replayToHead(head);
      for (const [index, key] of page.entries()) this.#compare(table, key, rows[index]);
    }
  }

  #compare(table: ComparedTable, key: string, row: string | undefined): void {
    if (orUndefined(() => ROW_CHECKS[table](key, row, this.#state))) return;
    this.#addViolation(`in ${table}, the row ${key} ${row === undefined ? 'is missing' : 'differs from the ledger'}`);
  }

  async #replayToHead({ generation, ledger, sequence }: ViewHead): Promise<void> {
    const replay = this.#replay;
    this.#generation ??= generation;
    if (generation !== this.#generation) throw new ViewUnavailable('the view was rebuilt while it was read');
    const isReached = await replay.advanceTo(sequence);
    if (replay.auditor.commit?.ledger !== ledger) throw new ViewUnavailable('the view is of another ledger');
    if (!isReached) this.#addViolation(`the view shows commit ${sequence}, which the ledger has lost`);
    if (replay.sequence !== sequence || !replay.isExact)
      throw new ViewUnavailable(`the view shows commit ${sequence}, to which the ledger can't be replayed`);
  }

  #addViolation(message: string): void {
    this.violations.push({ rule: 'view', message, sequence: this.#replay.sequence });
  }
}

/** Anything may have been written to Redis, so a row that can't be parsed counts as a difference, not as an error. */
function orUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
