import { unlessPluginFails } from '@berth/engine';
import { assumeArrangement, judgeSteps, type RebalanceEntity, type StepVerdict, TentativeChanges } from '@berth/state';
import type { InFlightClaims } from '../claims/claim-protocol.ts';
import { type BackgroundDecision, instanceRefOf } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { Reconciler } from './reconciler.ts';

type UnheldVerdict = Exclude<StepVerdict, { type: 'held' }>;

/** Starts the moves of the stored rebalances as their turns come, and skips those that have become impossible. */
export class RebalanceSteps implements Reconciler {
  readonly #scheduling: SchedulingContext;
  readonly #inFlight: InFlightClaims;
  #remaining: RebalanceEntity[] = [];

  constructor(scheduling: SchedulingContext, inFlight: InFlightClaims) {
    this.#scheduling = scheduling;
    this.#inFlight = inFlight;
  }

  startPass(): void {
    const { rebalances } = this.#scheduling.fleet;
    this.#remaining = rebalances.hasOpenSteps ? rebalances.active.reverse() : [];
  }

  step(): BackgroundDecision[] | undefined {
    const { fleet } = this.#scheduling;
    const rebalance = this.#remaining.pop();
    if (!rebalance) return undefined;
    const judge = (): UnheldVerdict[] => {
      const verdicts = judgeSteps(fleet.rebalances.stepsOf(rebalance), rebalance, fleet)
        .filter((verdict) => verdict.type !== 'held')
        .filter(({ task }) => !this.#inFlight.hasClaimFor(task.consumer, 'step'));
      // Other providers for one move change what the others find, so they are judged again in the next pass.
      for (const verdict of verdicts.filter(({ type }) => type === 'impossible')) {
        const repaired = this.#onOtherProviders(verdict, rebalance);
        if (repaired) return [repaired];
      }
      return verdicts;
    };
    return (unlessPluginFails(judge) ?? []).flatMap((verdict) => this.#decisionFor(verdict) ?? []);
  }

  /** The planned devices may have been taken, or the instance resized, while its destination still has room. */
  #onOtherProviders({ step, task }: UnheldVerdict, rebalance: RebalanceEntity): UnheldVerdict | undefined {
    const { fleet, engine } = this.#scheduling;
    const found = engine.arrange([{ ...task, needs: { ...task.needs, targetHosts: [step.to.host] } }], false);
    const to = found?.tasks[0]?.placements[0];
    return to && judgeSteps([{ ...step, to }], rebalance, fleet).find((verdict) => verdict.type === 'start');
  }

  #decisionFor({ type, step: { rebalance, step, to }, task }: UnheldVerdict): BackgroundDecision | undefined {
    const claim = { type: 'step', v: 1, ...instanceRefOf(task.consumer), rebalance, step } as const;
    if (type !== 'start') return type === 'impossible' ? { claim, subjects: [task.consumer] } : undefined;
    const tentative = new TentativeChanges(this.#scheduling.fleet);
    assumeArrangement({ tasks: [task], victims: [] }, tentative);
    return { claim: { ...claim, to }, tentative, priority: task.needs.rank.priority, subjects: [task.consumer] };
  }
}
