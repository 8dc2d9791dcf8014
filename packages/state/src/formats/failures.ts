// What an instance remembers of its failures. This is stored data.

/** An instance's latest failure on one host. Moves to that host have a record of their own. */
export interface FailedAttempt {
  readonly host: string;
  /** Only `start` adds up to a release. It becomes `run` once the instance has started anywhere. */
  readonly kind: 'start' | 'run' | 'move';
  /** How often it has failed there. */
  readonly count: number;
  readonly at: number;
  readonly retryAt: number;
}

/** The latest `instance.failed` for an instance, on whichever host. It is only shown, and decides nothing. */
interface LastFailure {
  readonly host: string;
  readonly at: number;
  readonly message?: string;
}

/** What an instance and its wait pass on to each other. */
export interface FailureHistory {
  /** The hosts that are excluded now because it failed there. A timer removes each one, so readers need no clock. */
  readonly failedOn?: readonly string[];
  readonly failedAttempts?: readonly FailedAttempt[];
  readonly lastFailure?: LastFailure;
}
