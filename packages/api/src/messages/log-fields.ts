import { labelOf, type MessageLabel } from './parse.ts';
import type { Reason, ReasonCode, Status } from './results.ts';

interface LoggableRecord {
  readonly position?: string;
  readonly status?: Status;
  readonly reason?: Reason;
  readonly placements?: ReadonlyArray<{ readonly host: string }>;
}

/** The fields that may be logged about a message, a claim or a result. They never include a `spec`. */
export interface LogFields extends MessageLabel, Pick<LoggableRecord, 'position'> {
  readonly status?: Status;
  readonly reason?: ReasonCode;
  readonly hosts?: readonly string[];
}

/** A message without an id is logged under its position, which is also the id of its result. */
export function logFieldsOfMessage(message: unknown, position: string | undefined): LogFields {
  return { id: position, ...labelOf(message), position };
}

/** For a result or a claim. Berth wrote these itself, so their shape is trusted. */
export function logFieldsOf(record: LoggableRecord & MessageLabel): LogFields {
  const { position, status, reason, placements } = record;
  const hosts = placements && [...new Set(placements.map(({ host }) => host))];
  return { ...labelOf(record), position, status, reason: reason?.code, hosts };
}
