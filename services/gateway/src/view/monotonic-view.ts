import { type Context, Notifier } from '@berth/base';
import { type View, type ViewHead, type ViewRead, type ViewTable, ViewUnavailable } from '@berth/transport';

const CATCH_UP_TIMEOUT_MS = 2000;
/** The view's change messages can be lost, so a waiting reader also polls. */
const POLL_MS = 100;

/** Identifies a commit. A result has only a sequence number, so `ledger` is unknown until the view is read. */
interface CommitRef {
  readonly ledger?: string;
  readonly sequence: number;
}

/**
 * Gives read-your-writes and monotonic reads on the view: once this gateway has shown a caller some commit, in a
 * result or a document, it never serves an older state.
 */
export class MonotonicView {
  readonly #view: View;
  readonly #context: Context;
  readonly #written: Notifier;
  #newest: CommitRef = { sequence: 0 };

  constructor(view: View, context: Context) {
    this.#view = view;
    this.#context = context;
    this.#written = new Notifier(context.clock);
  }

  notifyWritten(): void {
    this.#written.notify();
  }

  async read<Rows>(attempt: (view: View) => Promise<ViewRead<Rows>>): Promise<Rows> {
    const required = this.#newest;
    try {
      return this.#requireCaughtUp(await attempt(this.#view), required);
    } catch (error) {
      if (!(error instanceof ViewUnavailable)) throw error;
      await this.#waitUntilIncluded(required);
      return this.#requireCaughtUp(await attempt(this.#view), required);
    }
  }

  async readRow(table: ViewTable, key: string): Promise<string | undefined> {
    return (await this.read((view) => view.get(table, [key])))[0];
  }

  /** Waits briefly for the view to include a commit, so that a read from any gateway after its result shows it. */
  async awaitCommit(sequence: number): Promise<void> {
    this.#newest = { ledger: this.#newest.ledger, sequence: Math.max(sequence, this.#newest.sequence) };
    try {
      await this.#waitUntilIncluded({ sequence });
    } catch (error) {
      if (!(error instanceof ViewUnavailable)) throw error;
    }
  }

  #requireCaughtUp<Rows>({ head, rows }: ViewRead<Rows>, required: CommitRef): Rows {
    if (!includesCommit(head, required)) {
      throw new ViewUnavailable(`the view is behind: it shows commit ${head.sequence} of ${required.sequence}`);
    }
    this.#observe(head);
    return rows;
  }

  #observe(head: ViewHead): void {
    if (includesCommit(head, this.#newest)) this.#newest = head;
  }

  /** Also resolves after a timeout. Rejects at once if the view is unreachable. */
  async #waitUntilIncluded(required: CommitRef): Promise<void> {
    const { clock, signal } = this.#context;
    const start = clock.now();
    while (!signal.aborted && Math.abs(clock.now() - start) < CATCH_UP_TIMEOUT_MS) {
      const written = this.#written.wait(signal, POLL_MS);
      const head = await this.#view.head();
      if (head?.complete && includesCommit(head, required)) return this.#observe(head);
      await written;
    }
  }
}

/** Sequence numbers of different ledgers can't be compared, so the head of another ledger always passes. */
function includesCommit(head: ViewHead, { ledger = head.ledger, sequence }: CommitRef): boolean {
  return head.ledger !== ledger || head.sequence >= sequence;
}
