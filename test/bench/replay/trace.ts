// Turns the records of a log into the jobs that are replayed, and counts every record that it changes or leaves out.
import { LIMITS } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { type Amounts, type Job, partsInAll, type Shape, type Trace } from './model.ts';
import type { SwfRecord } from './swf.ts';

const MEGABYTES = {
  'kb-per-cpu': ({ memory, processors }: SwfRecord) => (memory * processors) / 1024,
  'bytes-per-job': ({ memory }: SwfRecord) => memory / 1024 ** 2,
  ignored: () => 0,
};

type MemoryUnit = keyof typeof MEGABYTES;
export const MEMORY_UNITS = Object.keys(MEGABYTES);

/** Such a line is one burst of a job that also has a line for its whole run. */
const PARTIAL_STATUSES = [2, 3, 4];
const CANCELLED = 5;

export interface TraceOptions {
  /** How many records to take, in the order of arrival. */
  readonly jobs?: number;
  /** The times between arrivals are divided by this. */
  readonly load?: number;
  readonly memory?: MemoryUnit;
}

export interface PreparedTrace extends Trace {
  readonly memory: MemoryUnit;
  /** The ids of the records, by what was done to them. */
  readonly notes: ReadonlyMap<string, readonly string[]>;
}

export function prepareTrace(
  records: readonly SwfRecord[],
  nodes: readonly Amounts[],
  { jobs: maxRecords, load = 1, memory: unit }: TraceOptions = {},
): PreparedTrace {
  const usualUnit = records.some(({ isExtended }) => isExtended) ? 'bytes-per-job' : 'kb-per-cpu';
  const memory = nodes.every(({ memoryMb }) => memoryMb > 0) ? (unit ?? usualUnit) : 'ignored';
  const notes = new Map<string, string[]>();
  const shapes = new Map<string, Shape | false>();
  const jobs: Job[] = [];
  let firstSubmit: number | undefined;
  for (const record of [...records].sort((a, b) => a.submit - b.submit).slice(0, maxRecords)) {
    const { id, user, processors } = record;
    const note = (text: string): void => void getOrInsert(notes, text, () => []).push(id);
    const defect = defectOf(record);
    if (defect) {
      note(`left out (${defect})`);
      continue;
    }
    const megabytes = Math.max(0, MEGABYTES[memory](record));
    const key = `${processors} ${megabytes} ${record.nodes}`;
    const shape = getOrInsert(shapes, key, () => shapeOf(record, megabytes, nodes) ?? false);
    if (!shape) {
      note(`left out (too large for the empty fleet, or over ${LIMITS.count} parts)`);
      continue;
    }
    const runTime = Math.max(1, Math.ceil(record.runTime));
    const limit = record.limit > 0 ? Math.ceil(record.limit) : runTime;
    if (record.limit <= 0) note('given their run time as their limit, for want of one');
    if (runTime > limit) note('cut at their limit');
    if (shape.parts * shape.cpus > processors) note('rounded up to equal parts');
    firstSubmit ??= record.submit;
    const submit = Math.round((record.submit - firstSubmit) / load);
    jobs.push({ id, user, submit, runTime: Math.min(runTime, limit), limit, shape });
  }
  return { nodes, jobs, memory, notes };
}

function defectOf({ status, runTime, submit, processors }: SwfRecord): string | undefined {
  if (PARTIAL_STATUSES.includes(status)) return 'partial executions';
  if (status === CANCELLED && runTime <= 0) return 'cancelled before they started';
  if (runTime < 0) return 'no run time';
  if (submit < 0) return 'no submit time';
  return processors > 0 ? undefined : 'no processors';
}

/** A job has one part for each node that it asks for or, if it doesn't say, the fewest that the empty fleet holds. */
function shapeOf({ nodes, processors }: SwfRecord, megabytes: number, fleet: readonly Amounts[]): Shape | undefined {
  for (let parts = nodes ?? 1; parts <= Math.min(nodes ?? processors, LIMITS.count); parts++) {
    const shape = { parts, cpus: Math.ceil(processors / parts), memoryMb: Math.ceil(megabytes / parts) };
    if (partsInAll(fleet, shape) >= parts) return shape;
  }
  return undefined;
}
