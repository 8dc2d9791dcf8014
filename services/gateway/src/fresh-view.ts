import { Bell, type Context } from '@berth/runtime';
import { type Head, type Reading, type View, ViewUnavailable } from '@berth/view';

const PATIENCE_MS = 2000;
/** A notice can be lost, so a waiter also looks for itself. */
const RECHECK_MS = 100;

/** A point in a ledger. A result doesn't say which ledger it is from, so that is unknown until a head is read. */
interface Mark {
  readonly ledger?: string;
  readonly sequence: number;
}

/** Reads the view, but never a state older than one that this gateway has already answered or served. */
export class FreshView {
  readonly #view: View;
  readonly #context: Context;
  readonly #written: Bell;
  #newest: Mark = { sequence: 0 };

  constructor(view: View, context: Context) {
    this.#view = view;
    this.#context = context;
    this.#written = new Bell(context.clock);
  }

  notifyWritten(): void {
    this.#written.ring();
  }

  async read<Rows>(attempt: (view: View) => Promise<Reading<Rows>>): Promise<Rows> {
    const mark = this.#newest;
    try {
      return this.#accept(await attempt(this.#view), mark);
    } catch (error) {
      if (!(error instanceof ViewUnavailable)) throw error;
      await this.#awaitMark(mark);
      return this.#accept(await attempt(this.#view), mark);
    }
  }

  /** Waits briefly for the view to hold a commit that is about to be answered, so that every gateway shows it. */
  async awaitCommit(sequence: number): Promise<void> {
    this.#newest = { ledger: this.#newest.ledger, sequence: Math.max(sequence, this.#newest.sequence) };
    try {
      await this.#awaitMark({ sequence });
    } catch (error) {
      if (!(error instanceof ViewUnavailable)) throw error;
    }
  }

  #accept<Rows>({ head, rows }: Reading<Rows>, mark: Mark): Rows {
    if (!reaches(head, mark)) {
      throw new ViewUnavailable(`the view is behind: it shows commit ${head.sequence} of ${mark.sequence}`);
    }
    this.#notice(head);
    return rows;
  }

  #notice(head: Head): void {
    if (reaches(head, this.#newest)) this.#newest = head;
  }

  /** Gives up after a while without a word, and rejects at once if the view is away. */
  async #awaitMark(mark: Mark): Promise<void> {
    const { clock, signal } = this.#context;
    const start = clock.now();
    while (!signal.aborted && Math.abs(clock.now() - start) < PATIENCE_MS) {
      const written = this.#written.wait(signal, RECHECK_MS);
      const head = await this.#view.head();
      if (head?.complete && reaches(head, mark)) return this.#notice(head);
      await written;
    }
  }
}

/** The sequences of different ledgers can't be compared. */
function reaches(head: Head, { ledger = head.ledger, sequence }: Mark): boolean {
  return head.ledger !== ledger || head.sequence >= sequence;
}
