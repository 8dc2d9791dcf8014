import { type Parsed, parseBoot, type Request, type Source, workloadOf } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import { MOST_OPEN_BATCHES, MOST_OPEN_REQUESTS } from '@berth/ledger';
import { Bell, type Clock } from '@berth/runtime';
import type { Matter } from './matter.ts';
import { byTurn, FREEING, precedenceOf } from './precedence.ts';

const MOST_OPEN_BYTES = 64 * 1024 * 1024;
/** A batch counts as this many requests besides its boots, which keeps the open ones within their bound. */
const BATCH_WEIGHT = MOST_OPEN_REQUESTS / MOST_OPEN_BATCHES;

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
  /** Whether more requests are known to be in the log, and there is room for them. */
  isFilling = false;
  readonly #partitions = new Map<number, Partition>();
  readonly #queues = new Map<string, Matter[]>();
  readonly #freeing = new Set<Matter>();
  readonly #fleet: Fleet;
  readonly #clock: Clock;
  #due: Matter[] = [];
  #arrivals = 0;
  #open = 0;
  #bytes = 0;

  constructor(fleet: Fleet, clock: Clock) {
    this.#fleet = fleet;
    this.#clock = clock;
    this.changed = new Bell(clock);
  }

  get size(): number {
    return this.#open;
  }

  /** Whether it holds several requests. */
  get isBusy(): boolean {
    return this.#open > 1;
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

  /** A batch is admitted, and then each of its boots. */
  admit(source: Source, record: Matter['record'], parsed: Parsed<Request>): void {
    this.#enter({ source, record, parsed, isInDryBatch: false });
    if (!parsed.ok || parsed.message.type !== 'batch') return;
    const batch = parsed.message;
    for (const [index, boot] of batch.boots.entries()) {
      this.#enter({
        source: { ...source, index },
        record: { key: record.key, value: Buffer.from(JSON.stringify(boot)) },
        parsed: parseBoot(batch, index),
        isInDryBatch: batch.dryRun === true,
      });
    }
    this.#partition(source.partition).admitted += BATCH_WEIGHT;
  }

  /** Those that are up for a decision, in turn. */
  takeDue(): Matter[] {
    return this.#due.sort(byTurn).splice(0);
  }

  putBack(matters: readonly Matter[]): void {
    for (const matter of matters) this.#due.push(matter);
  }

  settle(matter: Matter): void {
    this.#partition(matter.source.partition).open.delete(matter);
    this.#freeing.delete(matter);
    this.#open -= 1;
    this.#bytes -= sizeOf(matter);
    this.changed.ring();
    const workload = workloadIn(matter);
    if (workload === undefined) return;
    const next = this.#queues.get(workload)?.shift();
    if (next) this.#due.push(this.#weigh(next));
    else this.#queues.delete(workload);
  }

  hasFreeingBefore({ arrival }: Matter): boolean {
    const [oldest] = this.#freeing;
    return oldest !== undefined && oldest.arrival < arrival;
  }

  #enter({
    source,
    record,
    parsed,
    isInDryBatch,
  }: Pick<Matter, 'source' | 'record' | 'parsed' | 'isInDryBatch'>): void {
    const matter = {
      source,
      record,
      parsed,
      isInDryBatch,
      arrival: this.#arrivals++,
      admittedAt: this.#clock.now(),
      precedence: 0,
      losses: 0,
    };
    this.#weigh(matter);
    const partition = this.#partition(source.partition);
    partition.open.set(matter, partition.admitted++);
    this.#open += 1;
    this.#bytes += sizeOf(matter);
    if (matter.precedence === FREEING) this.#freeing.add(matter);
    const workload = workloadIn(matter);
    const queue = workload === undefined ? undefined : this.#queues.get(workload);
    if (queue) queue.push(matter);
    else this.#due.push(matter);
    if (workload !== undefined && !queue) this.#queues.set(workload, []);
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

function workloadIn({ parsed }: Matter): string | undefined {
  return parsed.ok ? workloadOf(parsed.message) : undefined;
}

function sizeOf({ record: { key, value } }: Matter): number {
  return (key?.length ?? 0) + (value?.length ?? 0);
}
