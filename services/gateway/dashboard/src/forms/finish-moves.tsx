import type { Allocations, WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { ActionButton } from './action-button.tsx';

export interface Move {
  readonly workload: string;
  readonly tenant?: string;
  readonly instance: number;
  readonly from: string;
  /** The instance's allocations on the source host. */
  readonly allocations: Allocations;
  readonly to: string;
  readonly claim: string;
}

export function movesOf({ workload, tenant, instances }: WorkloadDocument): Move[] {
  return instances.flatMap(({ instance, host, allocations, move }) =>
    move ? [{ workload, tenant, instance, from: host, allocations, to: move.to, claim: move.claim }] : [],
  );
}

/** A button that reports moves as done, for hosts that were added by hand and have no agent. */
export function FinishMoves({ moves }: { moves: readonly Move[] }): JSX.Element {
  return (
    <ActionButton
      label="Finish moves"
      description="A move holds both hosts until the destination's agent reports that the instance has started. This reports it in the agent's place, and Berth then frees the source. Do it only for hosts that have no agent."
      messages={() => moves.map(startReportOf)}
    />
  );
}

function startReportOf({ to, workload, instance, claim }: Move): object {
  return { type: 'instance.started', provider: to, workload, instance, claim };
}
