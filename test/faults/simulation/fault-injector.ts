import type { Rng } from '../../harness/rng.ts';

/** The probability of each fault at each opportunity, in a run where that fault is enabled. */
const RATES = {
  // Before and after each call that a service makes.
  crash: 0.004,
  pause: 0.003,
  'clock jump': 0.003,
  'long delay': 0.01,
  'dropped from its group': 0.003,
  // In one specific kind of call.
  'failed read': 0.02,
  'short fetch': 0.15,
  'trailing ledger': 0.15,
  'unknown commit': 0.06,
  'unknown append': 0.12,
  'unknown view write': 0.06,
  // After each message.
  'repeated message': 0.1,
  'redelivered claims': 0.1,
  compaction: 0.04,
  'flushed view': 0.03,
  'restored view': 0.03,
  'view away': 0.02,
};
export type Fault = keyof typeof RATES;
export const FAULTS = Object.keys(RATES) as Fault[];

/** The error with which a call rejects when a fault is injected. */
export class InjectedError extends Error {}

/**
 * Decides when to inject faults. Each run enables a random subset (swarm testing), because one fault can hide a bug
 * that another would expose.
 */
export class FaultInjector {
  readonly rng: Rng;
  readonly #onFault: (event: string) => void;
  #enabled: ReadonlySet<Fault>;
  #maxLatencyMs: number;

  constructor(rng: Rng, onFault: (event: string) => void) {
    this.rng = rng;
    this.#onFault = onFault;
    this.#enabled = new Set(rng.subset(FAULTS, 0.6));
    this.#maxLatencyMs = rng.pick([2, 10, 50]);
  }

  shouldInject(fault: Fault): boolean {
    const isInjected = this.#enabled.has(fault) && this.rng.chance(RATES[fault]);
    if (isInjected) this.#onFault(fault);
    return isInjected;
  }

  latencyMs(): number {
    if (this.shouldInject('long delay')) return this.rng.between(100, 8000);
    return Math.max(0, this.rng.between(-this.#maxLatencyMs, this.#maxLatencyMs));
  }

  /** Turns off all faults and all latency. */
  disable(): void {
    this.#enabled = new Set();
    this.#maxLatencyMs = 0;
  }
}
