import type { WorkloadDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { Action } from './action.tsx';

interface FinishMovesProps {
  readonly workloads: () => Promise<readonly WorkloadDocument[]>;
  /** Only the moves off this host. */
  readonly from?: string;
}

/** Stands in for the agents, which hosts that were added by hand don't have. */
export function FinishMoves({ workloads, from }: FinishMovesProps): JSX.Element {
  return (
    <Action
      label="Finish moves"
      about="A move holds both hosts until the destination's agent reports that the instance has started. This reports it in the agent's place, and Berth then frees the source. Do it only for hosts that have no agent."
      messages={async () => (await workloads()).flatMap((workload) => startReports(workload, from))}
    />
  );
}

function startReports({ workload, instances }: WorkloadDocument, from: string | undefined): object[] {
  return instances.flatMap(({ instance, host, move }) =>
    move && host === (from ?? host)
      ? [{ type: 'instance.started', provider: move.to, workload, instance, claim: move.claim }]
      : [],
  );
}
