import type { Trial } from '@berth/fleet';
import type { Plan } from '@berth/solver';
import type { Matter } from './matter.ts';

/** Requests that are decided together: after their plan is made, and before any that came up since. */
export class Sitting {
  /** The boots of a dry batch. Each sees the room that the others would take, and nothing else may. */
  readonly isRehearsal: boolean;
  readonly #undecided: Set<Matter>;
  readonly #trials: Trial[] = [];
  #awaitsPlan = true;

  constructor(matters: readonly Matter[]) {
    this.isRehearsal = matters.some(({ isInDryBatch }) => isInDryBatch);
    this.#undecided = new Set(matters);
    for (const matter of matters) matter.sitting = this;
  }

  get matters(): Matter[] {
    return [...this.#undecided];
  }

  get awaitsPlan(): boolean {
    return this.#awaitsPlan;
  }

  get isOver(): boolean {
    return this.#undecided.size === 0;
  }

  adopt(plan: Plan, boots: readonly Matter[]): void {
    for (const [index, boot] of boots.entries()) boot.planned = plan[index];
    this.#awaitsPlan = false;
  }

  /** Shows a dry run's changes until the sitting is over. */
  keep(trial: Trial): void {
    this.#trials.push(trial);
  }

  /** If its decision comes to nothing, it is decided again on its own. */
  dismiss(matter: Matter): void {
    [matter.sitting, matter.planned] = [undefined, undefined];
    this.#undecided.delete(matter);
    if (this.isOver) this.adjourn();
  }

  adjourn(): void {
    for (const trial of this.#trials.splice(0).reverse()) trial.undo();
  }
}
