import { type View, type ViewHead, type ViewList, type ViewTable, ViewUnavailable } from '@berth/transport';
import { type Finding, findingAt } from './finding.ts';
import type { LedgerReplay } from './replay.ts';
import type { ReplayedState } from './replayed-state.ts';
import { TABLE_CHECKS } from './view-rows.ts';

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
      await this.#replayToHead((await this.#view.get([])).head);
      for (const table of Object.keys(TABLE_CHECKS) as ViewTable[]) await this.#compareTable(table);
      await this.#compareList('providers:order', 'provider');
      await this.#compareList('workloads:order', 'workload');
      return { sequence: this.#replay.sequence };
    } catch (error) {
      if (error instanceof ViewUnavailable) return { skipped: error.message };
      throw error;
    }
  }

  async #compareTable(table: ViewTable): Promise<void> {
    const check = TABLE_CHECKS[table];
    const dueOrStored = new Set(check.keys(this.#state));
    for await (const page of this.#view.scan(table)) for (const key of page) dueOrStored.add(key);
    const keys = [...dueOrStored];
    for (let first = 0; first < keys.length; first += PAGE_ROWS) {
      const page = keys.slice(first, first + PAGE_ROWS);
      const { head, rows } = await this.#view.get(page.map((key) => [table, key]));
      await this.#replayToHead(head);
      for (const [index, key] of page.entries())
        if (!orUndefined(() => check.matches(key, rows[index], this.#state)))
          this.#addRowViolation(table, key, rows[index] !== undefined);
    }
  }

  async #compareList(list: ViewList, type: 'provider' | 'workload'): Promise<void> {
    const unseen = new Set(this.#state.all(type));
    let after: string | undefined;
    do {
      const { head, rows } = await this.#view.list(list, after, PAGE_ROWS);
      await this.#replayToHead(head);
      for (const name of rows) {
        const entity = this.#state.get(type, name);
        if (entity) unseen.delete(entity);
        else this.#addRowViolation(list, name, true);
      }
      after = rows[PAGE_ROWS - 1];
    } while (after !== undefined);
    // An entity that has changed during the listing may have been deleted when its page was read.
    for (const entity of unseen) {
      const name = entity.type === 'provider' ? entity.provider : entity.workload;
      if (this.#state.get(type, name) === entity) this.#addRowViolation(list, name, false);
    }
  }

  #addRowViolation(table: ViewTable | ViewList, key: string, isStored: boolean): void {
    this.#addViolation(
      `in ${table}, the row ${key.replace('\t', ' ')} ${isStored ? 'differs from the ledger' : 'is missing'}`,
    );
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
    this.violations.push(findingAt(this.#replay.sequence, { rule: 'view', message }));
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
