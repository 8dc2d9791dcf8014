// A long search runs in slices. At the end of one it throws, which undoes its tentative changes, and the caller later
// repeats the call. That call gets further, because what was learnt about hosts is in the engine's caches and the rest
// is in the search's `Progress`. So between slices the fleet is free to change, and other requests see none of the
// search. Whatever it had placed is checked again before it is used.
import { type Clock, getOrInsert, type Steps } from '@berth/base';

/** A slice lasts this long from its first new step, or twice as long as it took to get back there, up to a limit. */
const SLICE_MS = 15;
const MAX_SLICE_MS = 40;
/** A busy fleet can undo progress, so slices grow by their first length over this many, and every search ends. */
const SLICES_PER_GROWTH = 256;
/** The clock is read once for this many small steps, and a loop with fewer is never stopped. */
const STEPS_PER_READING = 16;

/** Thrown out of the engine, with the fleet as it was before the call. */
export class SliceEnded extends Error {}

/** What the parts of a search have done in earlier slices, each under a key of its own. */
export class Progress {
  readonly #values = new Map<unknown, object>();

  of<Value extends object>(key: unknown, create: () => Value): Value {
    return getOrInsert(this.#values, key, create) as Value;
  }

  /** For a deterministic part that asks a series of questions: returns the earlier slices' answers first. */
  replay<Answer>(key: unknown, ask: (progress: Progress) => Answer): () => Answer {
    const state = this.of(key, () => ({ answers: [] as Answer[], unanswered: new Progress() }));
    let next = 0;
    return () => {
      if (next === state.answers.length) {
        state.answers.push(ask(state.unanswered));
        state.unanswered = new Progress();
      }
      return state.answers[next++] as Answer;
    };
  }

  has(key: unknown): boolean {
    return this.#values.has(key);
  }

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }

  clear(): void {
    this.#values.clear();
  }

  /** For a part that has parts, or that searches a different state of the fleet. */
  nested(key: unknown): Progress {
    return this.of(key, () => new Progress());
  }
}

/** One decision, over all of its slices. Pass it to `Engine.within` until that returns. */
export class SlicedSearch {
  readonly #clock: Pick<Clock, 'now'>;
  #progress: Progress | undefined;
  #lasting: Progress | undefined;
  #isLastAttempt = false;
  #slices = 0;
  #unstoppable = 0;
  #startedAt = 0;
  #deadline: number | undefined;

  constructor(clock: Pick<Clock, 'now'>) {
    this.#clock = clock;
  }

  get progress(): Progress {
    this.#progress ??= new Progress();
    return this.#progress;
  }

  /** What outlasts a restart. A result that is kept here must have all that it depends on in its key. */
  get lasting(): Progress {
    this.#lasting ??= new Progress();
    return this.#lasting;
  }

  /** Begins again, because the fleet's changes have outdated the result. The last attempt runs in one slice. */
  restart({ isLastAttempt }: { readonly isLastAttempt: boolean }): void {
    this.#progress = undefined;
    this.#isLastAttempt = isLastAttempt;
    this.#slices = 0;
  }

  startSlice(): void {
    if (this.#slices++ > 0) this.#startedAt = this.#clock.now();
    this.#deadline = undefined;
  }

  /** Takes the steps of a generator, and ends slices between them. Its result is remembered. */
  run<Result>(key: string, start: () => Steps<Result>, progress = this.progress): Result {
    const state = progress.of(key, () => ({
      steps: start(),
      last: undefined as IteratorResult<void, Result> | undefined,
    }));
    while (!state.last?.done) {
      state.last = this.unstoppable(() => state.steps.next());
      if (!state.last.done) this.check();
    }
    return state.last.value;
  }

  get isStoppable(): boolean {
    return this.#unstoppable === 0 && !this.#isLastAttempt;
  }

  /** Runs work whose steps are not kept. The slice doesn't end during it, since the next would have to repeat it. */
  unstoppable<Result>(work: () => Result): Result {
    this.#unstoppable += 1;
    try {
      return work();
    } finally {
      this.#unstoppable -= 1;
    }
  }

  /** Call it where the steps so far have only led back to where the last slice ended. */
  resumed(): void {
    this.#deadline = undefined;
  }

  /** Call it in each turn of a loop whose steps are kept, with the number of steps done. */
  check(done = STEPS_PER_READING): void {
    if (done % STEPS_PER_READING !== 0 || done === 0 || !this.isStoppable) return;
    const now = this.#clock.now();
    if (this.#deadline === undefined) {
      const lengthMs = this.#slices > 1 ? Math.min(MAX_SLICE_MS, 2 * (now - this.#startedAt)) : 0;
      this.#deadline = now + Math.max(SLICE_MS, lengthMs) * (1 + this.#slices / SLICES_PER_GROWTH);
    }
    if (now > this.#deadline) throw new SliceEnded();
  }
}
