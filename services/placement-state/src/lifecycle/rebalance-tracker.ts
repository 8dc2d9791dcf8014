import { MAX_LISTED } from '@berth/api';
import {
  type Fleet,
  type InstanceEntity,
  isOpenStep,
  progressOf,
  type RebalanceEntity,
  type StepEntity,
  workloadNameOf,
} from '@berth/state';
import type { Change, Transaction } from '../transaction/transaction.ts';

/** Ends a rebalance's steps as their instances change, by whatever cause, and the rebalance with its last step. */
export class RebalanceTracker {
  readonly #fleet: Fleet;
  readonly #instances: InstanceEntity[] = [];
  readonly #rebalances = new Set<number>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  onChange({ before, after }: Change): void {
    if (before?.type === 'instance' && this.#fleet.rebalances.hasOpenSteps) this.#instances.push(before);
    else if (after?.type === 'step') this.#rebalances.add(after.rebalance);
  }

  /** Call it after each message and after the timers, so that it sees how each move ended. */
  flush(transaction: Transaction): void {
    if (this.#instances.length + this.#rebalances.size === 0) return;
    const { rebalances } = this.#fleet;
    for (const changed of this.#instances.splice(0)) {
      for (const step of [...rebalances.openStepsFor(changed)]) {
        const end = endOf(step, this.#fleet.workload(step.workload)?.instances.get(step.instance));
        if (end) transaction.put({ ...step, ...end });
      }
    }
    for (const number of this.#rebalances) recordProgress(rebalances.get(number) as RebalanceEntity, transaction);
    this.#rebalances.clear();
    transaction.flushNotifications();
  }
}

function endOf(
  { state, claim, moveClaim, to }: StepEntity,
  instance: InstanceEntity | undefined,
): Pick<StepEntity, 'state' | 'reason'> | undefined {
  const isOnSource = instance?.claim === claim;
  if (state === 'moving' && instance?.claim === moveClaim) return { state: 'done' };
  if (isOnSource && instance.move?.claim === moveClaim) return undefined;
  if (state === 'moving' && isOnSource)
    return { state: 'failed', reason: { code: 'start-failed', message: `its move to ${to.host} was undone` } };
  const message = instance ? 'it was moved for another reason' : 'it was released or evicted';
  return { state: 'skipped', reason: { code: 'conflict', message } };
}

function recordProgress(rebalance: RebalanceEntity, transaction: Transaction): void {
  const { time, fleet } = transaction;
  const steps = fleet.rebalances.stepsOf(rebalance);
  const progress = progressOf(steps);
  if (steps.some(isOpenStep)) {
    transaction.putIfChanged({ ...rebalance, idleSince: progress.moving > 0 ? undefined : time });
    return;
  }
  transaction.put({ ...rebalance, idleSince: undefined, endedAt: time });
  const warnings = steps
    .filter(({ state }) => state === 'failed' || state === 'skipped')
    .slice(0, MAX_LISTED)
    .map(({ workload, instance, reason }) => `${workloadNameOf(workload)} #${instance}: ${reason?.message}`);
  const { id, tenant } = rebalance;
  transaction.sendNotification(
    { id, tenant },
    { status: 'rebalanced', progress, warnings: warnings.length > 0 ? warnings : undefined },
  );
}
