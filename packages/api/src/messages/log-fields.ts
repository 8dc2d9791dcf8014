import { labelOf, type MessageLabel } from './parse.ts';
import type { Reason, ReasonCode, Status } from './results.ts';

interface LoggableRecord {
  readonly position?: string;
  readonly status?: Status;
  readonly reason?: Reason;
  readonly placements?: ReadonlyArray<{ readonly host: string }>;
}

/** What a log may say of a message, a claim or a result. It never has a `spec`. */
export interface LogFields extends MessageLabel, Pick<LoggableRecord, 'position'> {
  readonly status?: Status;
  readonly reason?: ReasonCode;
  readonly hosts?: readonly string[];
}

/** A message without an id goes by its position, as its result will. */
export function logFieldsOfMessage(message: unknown, position: string | undefined): LogFields {
  return { id: position, ...labelOf(message), position };
}

/** For what Berth itself has written: a result or a claim. */
export function logFieldsOf(record: LoggableRecord & MessageLabel): LogFields {
  const { position, status, reason, placements } = record;
  const hosts = placements && [...new Set(placements.map(({ host }) => host))];
  return { ...labelOf(record), position, status, reason: reason?.code, hosts };
}
