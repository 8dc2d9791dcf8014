// The types in this file are stored data: changing one needs a migration.
import type { Balance, Reason, RebalanceGoal, StepState } from '@berth/api';
import type { PlanMove } from './claims.ts';

/** A rebalance that is under way, or has lately ended. Each of its moves has a record of its own. */
export interface RebalanceEntity {
  readonly type: 'rebalance';
  /** Above that of every other stored rebalance. Ids need not be unique. */
  readonly rebalance: number;
  readonly id: string;
  readonly by?: string;
  readonly tenant?: string;
  readonly goal: RebalanceGoal;
  readonly automatic?: true;
  readonly before: Balance;
  readonly after: Balance;
  readonly startedAt: number;
  /** Since then, none of its moves has been under way. */
  readonly idleSince?: number;
  readonly cancelled?: true;
  /** Someone asked to cancel it, so the cell starts none by itself while it is stored. */
  readonly pausesAutomatic?: true;
  readonly endedAt?: number;
}

/** One move of a rebalance. `claim` is the instance's claim id on `from`. */
export interface StepEntity extends Readonly<PlanMove> {
  readonly type: 'step';
  readonly rebalance: number;
  /** Its place in the plan's order. */
  readonly step: number;
  readonly tenant?: string;
  readonly from: string;
  /** As planned it worsens a soft group rule, to mend a hard one. */
  readonly worsensSoftRule?: true;
  readonly state: StepState;
  /** The claim id at the destination, once the move has started. */
  readonly moveClaim?: string;
  readonly reason?: Reason;
}
