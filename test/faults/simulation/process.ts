import type { Clock } from '@berth/runtime';
import type { Weather } from './weather.ts';

/** How long a group waits for a silent member. */
export const SESSION_MS = 6000;

/**
 * What a service's process adds to its code: it can die or stand still between any two calls. One that has died is
 * never woken again, so none of its cleanup runs, as after SIGKILL.
 */
export class Process {
  readonly weather: Weather;
  /** The world's clock, whose timers fire whatever becomes of the process. */
  readonly outside: Clock;
  readonly clock: Clock;
  /** Called when its groups give up on it. */
  readonly expulsions = new Set<() => void>();
  readonly #onDeath: (() => void) | undefined;
  #state: 'running' | 'paused' | 'dead' = 'running';
  #held: Array<() => void> = [];
  #skewMs = 0;

  /** Without `onDeath`, only its calls meet faults. */
  constructor(weather: Weather, outside: Clock, onDeath?: () => void) {
    this.weather = weather;
    this.outside = outside;
    this.#onDeath = onDeath;
    this.clock = {
      now: () => outside.now() + this.#skewMs,
      after: (delayMs, callback) => this.#after(delayMs, callback),
      during: (work) => work,
    };
  }

  /** A call to a server: anything may happen on the way there, and on the way back. */
  async call<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    await this.#travel();
    try {
      return await work();
    } finally {
      await this.#travel();
    }
  }

  /** A write that reports a failure, having taken effect already, or never, or to take effect later. */
  async doubt(write: () => Promise<unknown>): Promise<void> {
    const { dice } = this.weather;
    const land = (): Promise<unknown> => write().catch(() => 'it was refused, and nobody listens');
    const fate = dice.pick(['landed', 'lost', 'late']);
    if (fate === 'landed') await land();
    else if (fate === 'late') this.outside.after(dice.pick([5, 150, 3000, 20_000]), land);
  }

  kill(): void {
    if (this.#state === 'dead') return;
    this.#state = 'dead';
    this.outside.after(SESSION_MS, () => this.expel());
    this.#onDeath?.();
  }

  expel(): void {
    for (const expel of [...this.expulsions]) expel();
  }

  #travel(): Promise<void> {
    if (this.#onDeath && this.#state === 'running') this.#suffer();
    const latencyMs = this.weather.latencyMs();
    return new Promise((resolve) => (latencyMs > 0 ? this.#after(latencyMs, resolve) : this.#run(resolve)));
  }

  #suffer(): void {
    const { weather } = this;
    if (weather.strikes('crash')) this.kill();
    else if (weather.strikes('pause')) this.#pause(weather.dice.between(1000, 3 * SESSION_MS));
    else if (weather.strikes('dropped from its group')) this.expel();
    else if (weather.strikes('clock jump'))
      this.#skewMs = weather.dice.pick([-3_600_000, -5000, 0, 5000, 60_000, 900_000]);
  }

  #pause(durationMs: number): void {
    this.#state = 'paused';
    if (durationMs > SESSION_MS) this.outside.after(SESSION_MS, () => this.expel());
    this.outside.after(durationMs, () => {
      if (this.#state === 'paused') this.#state = 'running';
      for (const callback of this.#held.splice(0)) this.#run(callback);
    });
  }

  #after(delayMs: number, callback: () => void): () => void {
    let isCancelled = false;
    const cancel = this.outside.after(delayMs, () => this.#run(() => isCancelled || callback()));
    return () => {
      isCancelled = true;
      cancel();
    };
  }

  #run(callback: () => void): void {
    if (this.#state === 'running') callback();
    else if (this.#state === 'paused') this.#held.push(callback);
  }
}
