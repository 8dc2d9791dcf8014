import type { AssignmentsDocument } from '@berth/api';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';

const UNCONFIRMED_REREAD_MS = 2000;

/**
 * Asking for the next list confirms that all that was missing from the last one has stopped. The first confirms
 * nothing.
 */
export type FollowAssignments = (context: Context) => AsyncIterable<AssignmentsDocument>;

/** Keeps a host's latest assignments, and tells the cell of no stop before it is complete. */
export class AssignmentFeed {
  readonly #follow: FollowAssignments;
  readonly #onDocument: (document: AssignmentsDocument) => void;
  readonly #changed: Notifier;
  readonly #restart: Notifier;
  /** How often it has begun to follow, and in which of those runs the latest list came. */
  #runs = 0;
  #runOfLatest = 0;
  #confirmed: AssignmentsDocument | undefined;
  latest: AssignmentsDocument | undefined;

  constructor(follow: FollowAssignments, onDocument: (document: AssignmentsDocument) => void, { clock }: Context) {
    this.#follow = follow;
    this.#onDocument = onDocument;
    this.#changed = new Notifier(clock);
    this.#restart = new Notifier(clock);
  }

  get isConfirmed(): boolean {
    return this.#confirmed === this.latest;
  }

  get wasEverConfirmed(): boolean {
    return this.#confirmed !== undefined;
  }

  /** All stops that the latest list asks for are complete. */
  confirm(): void {
    this.#confirmed = this.latest;
    this.#changed.notify();
  }

  /** Resolves once `latest` is a list that was read after this call. */
  reread(signal: AbortSignal): Promise<void> {
    const before = this.#runs;
    this.#restart.notify();
    return this.#changed.until(() => this.#runOfLatest > before, signal);
  }

  async run(context: Context): Promise<void> {
    while (!context.signal.aborted)
      await runUntilFirstExit(context, [
        ({ signal }) => this.#restart.wait(signal),
        (inner) => this.#readWhileConfirmed(inner),
      ]);
  }

  /** A slow stop must not hide later evictions, so it then begins anew. */
  async #readWhileConfirmed(context: Context): Promise<void> {
    const run = ++this.#runs;
    for await (const document of this.#follow(context)) {
      [this.latest, this.#runOfLatest] = [document, run];
      this.#changed.notify();
      this.#onDocument(document);
      await this.#changed.wait(context.signal, UNCONFIRMED_REREAD_MS);
      if (!this.isConfirmed) return;
    }
  }
}
