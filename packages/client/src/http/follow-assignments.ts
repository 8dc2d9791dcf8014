import type { AssignmentsDocument } from '@berth/api';
import retry from 'p-retry';
import { BACKOFF, type CallOptions, type CallRunner } from '../calls/call-runner.ts';
import { type BerthError, NoAnswer, Rejected } from '../calls/errors.ts';
import { localMachineIdentity } from '../machine/machine-id.ts';

/** Longer than the 30 s for which the gateway holds a long poll. */
const POLL_TIMEOUT_MS = 45_000;

export interface FollowOptions {
  /**
   * The agent's machine. By default it is the reporter's id: `BERTH_MACHINE_ID`, or else `localMachineIdentity`. While
   * the host is another machine, there are no assignments. A program that runs elsewhere than on the host gives null.
   */
  readonly machineId?: string | null;
  /** Instances of an earlier run may be running. So a conflict at the first poll gives an empty list too. */
  readonly mayHaveWork?: boolean;
  /** Ends the iteration without an error. */
  readonly signal?: AbortSignal;
  /** Called with the reason whenever the list can't be read. The read is retried within seconds. */
  readonly onWait?: (error: BerthError) => void;
}

/** What a machine that has been replaced must run. No list of a host has this revision. */
const NOTHING: AssignmentsDocument = { cell: '', revision: 0, assignments: [] };

type Read = (query: { after?: number; machineId?: string }, options: CallOptions) => Promise<AssignmentsDocument>;

export async function* followAssignments(
  read: Read,
  calls: CallRunner,
  options: FollowOptions,
): AsyncIterable<AssignmentsDocument> {
  const signal = calls.signalOf(options);
  const machineId = options.machineId === null ? undefined : (options.machineId ?? (await ownMachineId()));
  let revision: number | undefined;
  let cell: string | undefined;
  let hasWork = options.mayHaveWork ?? false;
  const shouldRetry = ({ error }: { error: Error }): boolean => {
    if (!isTransient(error)) return false;
    // After an outage the gateway may serve a different cell, with different assignments under the same revision.
    revision = undefined;
    options.onWait?.(error);
    return true;
  };
  const poll = (): Promise<AssignmentsDocument> =>
    read({ after: revision, machineId }, { signal: options.signal, timeoutMs: POLL_TIMEOUT_MS, retries: 0 }).catch(
      (error: Error) => {
        if (hasWork && isOtherMachine(error)) return NOTHING;
        throw error;
      },
    );
  try {
    for (;;) {
      const document = await retry(poll, { ...BACKOFF, retries: Number.POSITIVE_INFINITY, shouldRetry, signal });
      if (document.revision === revision && document.cell === cell) continue;
      ({ revision, cell } = document);
      hasWork = document.assignments.length > 0;
      yield document;
    }
  } catch (error) {
    if (!calls.wasCancelled(options)) throw error;
  }
}

async function ownMachineId(): Promise<string | undefined> {
  return process.env.BERTH_MACHINE_ID || (await localMachineIdentity()).machineId;
}

function isTransient(error: Error): error is BerthError {
  if (error instanceof Rejected) return error.code === 'unknown-provider' || isOtherMachine(error);
  return error instanceof NoAnswer;
}

function isOtherMachine(error: Error): boolean {
  return error instanceof Rejected && error.code === 'conflict';
}
