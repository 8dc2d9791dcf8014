import { type Label, labelOf } from './messages.ts';
import type { Reason, ReasonCode, Status } from './results.ts';

interface Traced {
  readonly position?: string;
  readonly status?: Status;
  readonly reason?: Reason;
  readonly placements?: ReadonlyArray<{ readonly host: string }>;
}

/** What a log may say of a message, a claim or a result. It never has a `spec`. */
export interface Trace extends Label, Pick<Traced, 'position'> {
  readonly status?: Status;
  readonly reason?: ReasonCode;
  readonly hosts?: readonly string[];
}

/** A message without an id goes by its position, as its result will. */
export function traceOfMessage(message: unknown, position: string | undefined): Trace {
  return { id: position, ...labelOf(message), position };
}

/** For what Berth itself has written: a result or a claim. */
export function traceOf(record: Traced & Label): Trace {
  const { position, status, reason, placements } = record;
  const hosts = placements && [...new Set(placements.map(({ host }) => host))];
  return { ...labelOf(record), position, status, reason: reason?.code, hosts };
}
