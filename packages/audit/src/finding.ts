import { KEY_SEPARATOR } from './records.ts';

type Rule =
  | 'ledger'
  | 'integrity'
  | 'capacity'
  | 'instance-limit'
  | 'io-limit'
  | 'status'
  | 'groups'
  | 'pool-shares'
  | 'silent-host'
  | 'failed-host'
  | 'pending-stop'
  | 'move-budget'
  | 'count'
  | 'tenant-limit'
  | 'quota'
  | 'preemption'
  | 'gang'
  | 'deadline'
  | 'duration'
  | 'booking'
  | 'names'
  | 'tenants'
  | 'managed'
  | 'uuid'
  | 'generation'
  | 'view';

export interface Finding {
  readonly rule: Rule;
  readonly message: string;
  /** The sequence number of the commit at which it was found. */
  readonly sequence: number;
}

/** A finding before it is attributed to a commit. */
export interface Problem extends Omit<Finding, 'sequence'> {
  /** An older release did this legitimately. A commit doesn't say which release wrote it, so it is only a warning. */
  readonly wasOnceAllowed?: boolean;
}

/** The checks write workloads' keys into their messages, and a finding shows names instead. */
export function findingAt(sequence: number, problem: Problem): Problem & Finding {
  return { ...problem, message: problem.message.replaceAll(KEY_SEPARATOR, ' of the tenant '), sequence };
}
