import type { Dice } from '../../peers/dice.ts';

/** How likely each fault is at each of its opportunities, in a run that has it. */
const RATES = {
  // At either side of each call that a service makes.
  crash: 0.004,
  pause: 0.003,
  'clock jump': 0.003,
  'long delay': 0.01,
  'dropped from its group': 0.003,
  // In one kind of call.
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

/** What a call rejects with when a fault strikes it. */
export class Injected extends Error {}

/** Decides when a fault strikes. Each run lacks some of them, since a bug may show only when another fault is absent. */
export class Weather {
  readonly dice: Dice;
  readonly #note: (event: string) => void;
  #possible: ReadonlySet<Fault>;
  #mostLatencyMs: number;

  constructor(dice: Dice, note: (event: string) => void) {
    this.dice = dice;
    this.#note = note;
    this.#possible = new Set(dice.some(FAULTS, 0.6));
    this.#mostLatencyMs = dice.pick([2, 10, 50]);
  }

  strikes(fault: Fault): boolean {
    const strikes = this.#possible.has(fault) && this.dice.chance(RATES[fault]);
    if (strikes) this.#note(fault);
    return strikes;
  }

  latencyMs(): number {
    if (this.strikes('long delay')) return this.dice.between(100, 8000);
    return Math.max(0, this.dice.between(-this.#mostLatencyMs, this.#mostLatencyMs));
  }

  /** From now on nothing fails, and nothing takes time. */
  clear(): void {
    this.#possible = new Set();
    this.#mostLatencyMs = 0;
  }
}
