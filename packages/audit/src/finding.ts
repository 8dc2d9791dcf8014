type Rule = 'ledger' | 'integrity' | 'capacity' | 'instance-limit' | 'io-limit' | 'status' | 'groups' | 'view';

export interface Finding {
  readonly rule: Rule;
  readonly message: string;
  /** The sequence number of the commit at which it was found. */
  readonly sequence: number;
}

/** A finding before it is attributed to a commit. */
export type Problem = Omit<Finding, 'sequence'>;
