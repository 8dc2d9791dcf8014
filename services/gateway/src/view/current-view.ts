import { type Context, Notifier } from '@berth/base';
import { type View, type ViewHead, type ViewRead, ViewUnavailable } from '@berth/transport';
import type { LedgerEnd } from '../ledger/ledger-end.ts';

/** Long enough for placement-state to notice that the view is lost, and to begin a new one. */
const MISSING_VIEW_WAIT_MS = 2000;
/** A view that is behind or is being built will soon be current. This outlasts a takeover or a rebuild. */
const CATCH_UP_WAIT_MS = 25_000;
/** The view's change messages can be lost, so a waiting reader also polls. */
const POLL_MS = 100;

type Attempt<Rows> = (view: View) => Promise<ViewRead<Rows>>;

/** Reads the view for one HTTP request. */
export interface ViewReader {
  read<Rows>(attempt: Attempt<Rows>): Promise<Rows>;
}

interface HeadLookup {
  readonly head: Promise<ViewHead | undefined>;
  /** Resolves when the head may have changed. */
  readonly outdated: Promise<void>;
}

/** The view may lag, or go back to an old dump at any moment. So every read is checked against the ledger's end. */
export class CurrentView {
  readonly #view: View;
  readonly #ledgerEnd: LedgerEnd;
  readonly #context: Context;
  readonly #written: Notifier;
  readonly #firstViewBy: number;
  #lookup: HeadLookup | undefined;

  /** For `firstViewMs` from now, a read waits for a view that is still missing. */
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
    return { read };
  }

  async #readOrWait<Rows>(attempt: Attempt<Rows>, end: number): Promise<ViewRead<Rows>> {
    const start = this.#context.clock.now();
    for (let failures = 0, isOutOfTime = false; ; failures++) {
      try {
        return this.#requireCurrent(await attempt(this.#view), end);
      } catch (error) {
        if (isOutOfTime || !(error instanceof ViewUnavailable)) throw error;
      }
      // The head that looked current was not, so only a later one can help.
      if (failures > 0) await this.#lookup?.outdated;
      isOutOfTime = !(await this.#waitUntilCurrent(end, start));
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

  /** Resolves with false after a timeout. Rejects at once if the view is unreachable. */
  async #waitUntilCurrent(end: number, start: number): Promise<boolean> {
    const { clock, signal } = this.#context;
    let previous: ViewHead | undefined;
    while (!signal.aborted) {
      const lookup = this.#lookUpHead();
      const head = await lookup.head;
      // A view that is advancing will soon pass `end`, so a busy cell's ledger is not read.
      const isStill = head?.offset === previous?.offset;
      if (head?.complete && (isStill || head.ledger !== this.#ledgerEnd.ledger))
        await this.#ledgerEnd.readLastCommit(end);
      if (Math.abs(clock.now() - start) >= this.#maxWaitMs(head, start)) break;
      if (head?.complete && this.#ledgerEnd.isShownBy(head, end)) return true;
      previous = head;
      await lookup.outdated;
    }
    return false;
  }

  #maxWaitMs(head: ViewHead | undefined, start: number): number {
    const { ledger = head?.ledger } = this.#ledgerEnd;
    const isComing = head && !head.problem && (!head.complete || head.ledger === ledger);
    return isComing ? CATCH_UP_WAIT_MS : Math.max(MISSING_VIEW_WAIT_MS, this.#firstViewBy - start);
  }

  /** However many reads wait, they ask Redis once for each write. */
  #lookUpHead(): HeadLookup {
    this.#lookup ??= {
      outdated: this.#written.wait(this.#context.signal, POLL_MS).then(() => {
        this.#lookup = undefined;
      }),
      head: this.#view.head(),
    };
    return this.#lookup;
  }
}
