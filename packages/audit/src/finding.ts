type Rule =
  'ledger' | 'integrity' | 'capacity' | 'instance-limit' | 'io-limit' | 'status' | 'groups' | 'view';

export interface Finding {
  readonly rule: Rule;
  readonly message: string;
  /** The commit at which it was found. */
  readonly sequence: number;
}

export type Fault = Omit<Finding, 'sequence'>;
