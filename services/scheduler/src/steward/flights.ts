import { type Errand, entityKey } from '@berth/contracts';
import type { Books } from '@berth/ledger';
import { Bell, type Context } from '@berth/runtime';
import type { Proposition, Subject } from './duty.ts';

const MOST_FLIGHTS = 4096;
const LOSSES_WITHOUT_PAUSE = 8;
const LONGEST_PAUSE_MS = 30_000;

/** The errands that have no verdict yet, so that none is run twice. One that keeps being rejected pauses. */
export class Flights {
  readonly #books: Books;
  readonly #context: Context;
  readonly #onFree: (subject: Subject) => void;
  readonly #open = new Set<string>();
  readonly #losses = new WeakMap<Subject, number>();

  constructor(books: Books, context: Context, onFree: (subject: Subject) => void) {
    this.#books = books;
    this.#context = context;
    this.#onFree = onFree;
  }

  get full(): boolean {
    return this.#open.size >= MOST_FLIGHTS;
  }

  has(subject: Subject, ...types: ReadonlyArray<Errand['type']>): boolean {
    return this.#open.size > 0 && types.some((type) => this.#open.has(type + entityKey(subject)));
  }

  lossesOf(subject: Subject): number {
    return this.#losses.get(subject) ?? 0;
  }

  /** Gives the function to call at the verdict. */
  open({ claim, subject }: Proposition): () => void {
    const key = entityKey(subject);
    const close = (): void => {
      this.#open.delete(claim.type + key);
      this.#onFree(subject);
    };
    this.#open.add(claim.type + key);
    return () => {
      const losses = this.#books.entities.get(key) === subject ? this.lossesOf(subject) + 1 : 0;
      this.#losses.set(subject, losses);
      const { clock, signal } = this.#context;
      if (losses <= LOSSES_WITHOUT_PAUSE) close();
      else void new Bell(clock).wait(signal, Math.min(2 ** losses, LONGEST_PAUSE_MS)).then(close);
    };
  }
}
