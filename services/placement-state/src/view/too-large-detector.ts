import type { Clock } from '@berth/base';
import { ViewTooLarge } from '@berth/transport';

/** A restart or a flush also loses the view, but not this many times in a row. */
const LOSSES_THAT_MEAN_EVICTION = 3;
/** A view that lasts this long after it was built is taken to fit. */
const STABLE_MS = 10_000;

/**
 * Decides whether Redis is too small for the view. With `noeviction` it says so. With any other maxmemory policy it
 * accepts every write and silently drops keys, and only an administrator may ask it whether it did.
 */
export class TooLargeDetector {
  /** Set from the moment that the view is found too large, until one has proved to fit. */
  problem: ViewTooLarge | undefined;
  readonly #viewName: string;
  readonly #clock: Clock;
  #isWritten = false;
  #losses = 0;
  #completeSince: number | undefined;

  constructor(viewName: string, clock: Clock) {
    this.#viewName = viewName;
    this.#clock = clock;
  }

  /** Called whenever the view is found complete and current. */
  onCurrent(): void {
    this.#completeSince ??= this.#clock.now();
    if (this.#clock.now() - this.#completeSince < STABLE_MS) return;
    this.#losses = 0;
    this.problem = undefined;
  }

  onReset(): void {
    this.#isWritten = true;
  }

  /** Called when the view is found missing. Throws if Redis keeps losing what was written. */
  onMissing(): void {
    if (!this.#isWritten) return;
    this.#isWritten = false;
    this.#completeSince = undefined;
    if (++this.#losses >= LOSSES_THAT_MEAN_EVICTION) throw new ViewTooLarge(this.#viewName, 'it keeps evicting keys');
  }

  onTooLarge(problem: ViewTooLarge): void {
    this.#completeSince = undefined;
    this.problem = problem;
  }
}
