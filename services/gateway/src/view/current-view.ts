import { type Context, Notifier } from '@berth/base';
import { type View, type ViewHead, type ViewRead, type ViewTable, ViewUnavailable } from '@berth/transport';
import type { LedgerEnd } from '../ledger/ledger-end.ts';

const CATCH_UP_TIMEOUT_MS = 2000;
/** The view's change messages can be lost, so a waiting reader also polls. */
const POLL_MS = 100;

type Attempt<Rows> = (view: View) => Promise<ViewRead<Rows>>;

/** Reads the view for one HTTP request. */
export interface ViewReader {
  read<Rows>(attempt: Attempt<Rows>): Promise<Rows>;
  readRow(table: ViewTable, key: string): Promise<string | undefined>;
}

/** The view may lag, or go back to an old dump at any moment. So every read is checked against the ledger's end. */
export class CurrentView {
  readonly #view: View;
  readonly #ledgerEnd: LedgerEnd;
  readonly #context: Context;
  readonly #written: Notifier;
  readonly #firstViewBy: number;

  /** For `firstViewMs` from now, a read waits for a view that is still being built. */
  constructor(view: View, ledgerEnd: LedgerEnd, firstViewMs: number, context: Context) {
    this.#firstViewBy = context.clock.now() + firstViewMs;
    this.#view = view;
    this.#ledgerEnd = ledgerEnd;
    this.#context = context;
    this.#written = new Notifier(context.clock);
  }

  notifyWritten(): void {
    this.#written.notify();
  }

  /** No read of the reader is older than what the cell had answered before this call, or than its previous read. */
  async reader(): Promise<ViewReader> {
    let end = await this.#ledgerEnd.offset();
    const read = async <Rows>(attempt: Attempt<Rows>): Promise<Rows> => {
      const { head, rows } = await this.#readOrWait(attempt, end);
      if (!(await this.#ledgerEnd.reaches(head)))
        throw new ViewUnavailable(`the view shows commit ${head.sequence}, which the ledger has lost`);
      end = Math.max(end, head.offset + 1);
      return rows;
    };
    return { read, readRow: async (table, key) => (await read((view) => view.get(table, [key])))[0] };
  }

  async #readOrWait<Rows>(attempt: Attempt<Rows>, end: number): Promise<ViewRead<Rows>> {
    try {
      return this.#requireCurrent(await attempt(this.#view), end);
    } catch (error) {
      if (!(error instanceof ViewUnavailable)) throw error;
      await this.#waitUntilCurrent(end);
      return this.#requireCurrent(await attempt(this.#view), end);
    }
  }

  #requireCurrent<Rows>(read: ViewRead<Rows>, end: number): ViewRead<Rows> {
    const { head } = read;
    if (this.#ledgerEnd.isShownBy(head, end)) return read;
    const { ledger = head.ledger } = this.#ledgerEnd;
    throw new ViewUnavailable(
      ledger === head.ledger
        ? `the view is behind the ledger: it shows commit ${head.sequence}`
        : 'the view belongs to another ledger',
    );
  }

  /** Also resolves after a timeout. Rejects at once if the view is unreachable. */
  async #waitUntilCurrent(end: number): Promise<void> {
    const { clock, signal } = this.#context;
    const start = clock.now();
    let previous: ViewHead | undefined;
    const timeoutMs = Math.max(CATCH_UP_TIMEOUT_MS, this.#firstViewBy - start);
    while (!signal.aborted && Math.abs(clock.now() - start) < timeoutMs) {
      const written = this.#written.wait(signal, POLL_MS);
      const head = await this.#view.head();
      if (head?.complete) {
        // A view that is advancing will soon pass `end`, so a busy cell's ledger is not read.
        const isStill = head.offset === previous?.offset;
        if (isStill || head.ledger !== this.#ledgerEnd.ledger) await this.#ledgerEnd.readLastCommit(end);
        if (this.#ledgerEnd.isShownBy(head, end)) return;
      }
      previous = head;
      await written;
    }
  }
}
