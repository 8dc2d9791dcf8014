import type { Parsed, Request, Source } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import { MOST_OPEN_REQUESTS } from '@berth/ledger';
import type { LogRecord } from '@berth/log';
import { Bell, type Clock } from '@berth/runtime';
import { FREEING, precedenceOf } from './precedence.ts';

const MOST_OPEN_BYTES = 64 * 1024 * 1024;

/** A record of `requests` that has been read and is not yet settled. */
export interface Matter {
  readonly source: Source;
  readonly record: LogRecord;
  readonly parsed: Parsed<Request>;
  /** Its place in the order in which this scheduler read its requests. */
  readonly arrival: number;
  /** As of when it last came up for a decision. */
  precedence: number;
  /** How many times a decision on it has come to nothing. */
  losses: number;
  /** Whether the engine's mix has counted it. Not every retry follows a loss. */
  observed?: true;
}

interface Partition {
  /** In the order of their offsets, each with its number among the partition's requests. */
  readonly open: Map<Matter, number>;
  admitted: number;
}

/**
 * The unsettled requests. Only the oldest one of a workload is up for a decision, so a release can't overtake a boot
 * that is being tried again.
 */
export class Docket {
  /** Rings when a request is admitted or settled. */
  readonly changed: Bell;
  readonly #partitions = new Map<number, Partition>();
  readonly #queues = new Map<string, Matter[]>();
  readonly #freeing = new Set<Matter>();
  readonly #fleet: Fleet;
  #due: Matter[] = [];
  #arrivals = 0;
  #bytes = 0;

  constructor(fleet: Fleet, clock: Clock) {
    this.#fleet = fleet;
    this.changed = new Bell(clock);
  }

  get hasDue(): boolean {
    return this.#due.length > 0;
  }

  /** Whether one more request of the partition keeps the ledger's window, and this scheduler's memory, in bounds. */
  hasRoom(partition: number): boolean {
    const { open, admitted } = this.#partition(partition);
    const [oldest = admitted] = open.values();
    return admitted - oldest < MOST_OPEN_REQUESTS && this.#bytes < MOST_OPEN_BYTES;
  }

  admit(source: Source, record: LogRecord, parsed: Parsed<Request>): void {
    const matter = { source, record, parsed, arrival: this.#arrivals++, precedence: 0, losses: 0 };
    this.#weigh(matter);
    const partition = this.#partition(source.partition);
    partition.open.set(matter, partition.admitted++);
    this.#bytes += sizeOf(record);
    if (matter.precedence === FREEING) this.#freeing.add(matter);
    const queue = parsed.ok ? this.#queues.get(parsed.message.workload) : undefined;
    if (queue) {
      queue.push(matter);
      return;
    }
    if (parsed.ok) this.#queues.set(parsed.message.workload, []);
    this.#due.push(matter);
  }

  /** Those that are up for a decision, by precedence and then by arrival. */
  takeDue(most: number): Matter[] {
    return this.#due.sort((a, b) => b.precedence - a.precedence || a.arrival - b.arrival).splice(0, most);
  }

  putBack(matters: readonly Matter[]): void {
    this.#due.push(...matters);
  }

  settle(matter: Matter): void {
    this.#partition(matter.source.partition).open.delete(matter);
    this.#freeing.delete(matter);
    this.#bytes -= sizeOf(matter.record);
    this.changed.ring();
    if (!matter.parsed.ok) return;
    const { workload } = matter.parsed.message;
    const next = this.#queues.get(workload)?.shift();
    if (next) this.#due.push(this.#weigh(next));
    else this.#queues.delete(workload);
  }

  hasFreeingBefore({ arrival }: Matter): boolean {
    const [oldest] = this.#freeing;
    return oldest !== undefined && oldest.arrival < arrival;
  }

  #weigh(matter: Matter): Matter {
    if (matter.parsed.ok) matter.precedence = precedenceOf(matter.parsed.message, this.#fleet);
    if (matter.precedence !== FREEING) this.#freeing.delete(matter);
    return matter;
  }

  #partition(number: number): Partition {
    const partition = this.#partitions.get(number) ?? { open: new Map(), admitted: 0 };
    this.#partitions.set(number, partition);
    return partition;
  }
}

function sizeOf({ key, value }: LogRecord): number {
  return (key?.length ?? 0) + (value?.length ?? 0);
}
