import type { Parsed, Proposal, Request, Source } from '@berth/contracts';
import type { LogRecord } from '@berth/log';
import type { Sitting } from './sitting.ts';

/** A request that has been read and is not yet settled: a record of `requests`, or one boot in a batch. */
export interface Matter {
  readonly source: Source;
  readonly record: Pick<LogRecord, 'key' | 'value'>;
  readonly parsed: Parsed<Request>;
  /** Its place in the order in which this scheduler read its requests. */
  readonly arrival: number;
  readonly admittedAt: number;
  /** For a boot, whether its batch as a whole is a dry run. */
  readonly isInDryBatch: boolean;
  /** As of when it last came up for a decision. */
  precedence: number;
  /** How many times a decision on it has come to nothing. */
  losses: number;
  /** While it waits to be decided together with others: their sitting, and where their plan puts it. */
  sitting?: Sitting;
  planned?: readonly Proposal[];
}
