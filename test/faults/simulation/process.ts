import type { Clock } from '@berth/base';
import type { FaultInjector } from './fault-injector.ts';

/** How long a consumer group waits for a silent member. */
export const SESSION_TIMEOUT_MS = 6000;

/**
 * The simulated operating-system process of a service. It can crash or pause between any two calls. After a crash none
 * of its callbacks run, so neither does its cleanup, as after SIGKILL.
 */
export class SimulatedProcess {
  readonly injector: FaultInjector;
  /** The simulation's clock, whose timers fire even if this process is paused or dead. */
  readonly globalClock: Clock;
  readonly clock: Clock;
  /** Called when the process is dropped from its consumer groups. */
  readonly dropListeners = new Set<() => void>();
  readonly #onDeath: (() => void) | undefined;
  #state: 'running' | 'paused' | 'dead' = 'running';
  #deferred: Array<() => void> = [];
  #skewMs = 0;

  /** Without `onDeath` the process never crashes or pauses, and only its calls have faults. */
  constructor(injector: FaultInjector, globalClock: Clock, onDeath?: () => void) {
    this.injector = injector;
    this.globalClock = globalClock;
    this.#onDeath = onDeath;
    this.clock = {
      now: () => globalClock.now() + this.#skewMs,
      after: (delayMs, callback) => this.#after(delayMs, callback),
      during: (work) => work,
    };
  }

  /** Makes a call to a server. A fault may be injected before the request arrives, or before the response does. */
  async call<Value>(work: () => Promise<Value>): Promise<Value> {
    await this.#networkHop();
    try {
      return await work();
    } finally {
      await this.#networkHop();
    }
  }

  /** For a write that reports a timeout: applies it now, later or never. */
  async writeWithUnknownOutcome(write: () => Promise<unknown>): Promise<void> {
    const { rng } = this.injector;
    const apply = (): Promise<unknown> => write().catch(() => undefined);
    const outcome = rng.pick(['applied', 'lost', 'late']);
    if (outcome === 'applied') await apply();
    else if (outcome === 'late') this.globalClock.after(rng.pick([5, 150, 3000, 20_000]), apply);
  }

  kill(): void {
    if (this.#state === 'dead') return;
    this.#state = 'dead';
    this.globalClock.after(SESSION_TIMEOUT_MS, () => this.dropFromGroups());
    this.#onDeath?.();
  }

  dropFromGroups(): void {
    for (const listener of [...this.dropListeners]) listener();
  }

  #networkHop(): Promise<void> {
    if (this.#onDeath && this.#state === 'running') this.#injectFault();
    const latencyMs = this.injector.latencyMs();
    return new Promise((resolve) => (latencyMs > 0 ? this.#after(latencyMs, resolve) : this.#run(resolve)));
  }

  #injectFault(): void {
    const { injector } = this;
    if (injector.shouldInject('crash')) this.kill();
    else if (injector.shouldInject('pause')) this.#pause(injector.rng.between(1000, 3 * SESSION_TIMEOUT_MS));
    else if (injector.shouldInject('dropped from its group')) this.dropFromGroups();
    else if (injector.shouldInject('clock jump'))
      this.#skewMs = injector.rng.pick([-3_600_000, -5000, 0, 5000, 60_000, 900_000]);
  }

  #pause(durationMs: number): void {
    this.#state = 'paused';
    if (durationMs > SESSION_TIMEOUT_MS) this.globalClock.after(SESSION_TIMEOUT_MS, () => this.dropFromGroups());
    this.globalClock.after(durationMs, () => {
      if (this.#state === 'paused') this.#state = 'running';
      for (const callback of this.#deferred.splice(0)) this.#run(callback);
    });
  }

  #after(delayMs: number, callback: () => void): () => void {
    let isCancelled = false;
    const cancel = this.globalClock.after(delayMs, () => this.#run(() => isCancelled || callback()));
    return () => {
      isCancelled = true;
      cancel();
    };
  }

  #run(callback: () => void): void {
    if (this.#state === 'running') callback();
    else if (this.#state === 'paused') this.#deferred.push(callback);
  }
}
