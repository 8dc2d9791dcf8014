import type { Clock } from '@berth/base';

export interface Failure {
  readonly rule: string;
  readonly message: string;
}

/** Records one simulation run: its event counts, its trace and its first failure. */
export class RunRecorder {
  readonly counts = new Map<string, number>();
  /** Only the first failure is kept, because later ones may be its consequences. */
  failure: Failure | undefined;
  readonly #clock: Clock;
  readonly #start: number;
  readonly #print: ((line: string) => void) | undefined;

  constructor(clock: Clock, print?: (line: string) => void) {
    this.#clock = clock;
    this.#start = clock.now();
    this.#print = print;
  }

  get isTracing(): boolean {
    return this.#print !== undefined;
  }

  trace(event: string): void {
    if (!this.failure) this.#print?.(`${this.#clock.now() - this.#start} ${event}`);
  }

  count(event: string): void {
    this.counts.set(event, (this.counts.get(event) ?? 0) + 1);
  }

  fail(rule: string, message: string): void {
    this.trace(`FAILED ${rule}: ${message}`);
    this.failure ??= { rule, message };
  }
}
