import {
  type HostState,
  hostStateOf,
  type ProviderDocument,
  type Reason,
  type ReasonCode,
  type Result,
  totalUsage,
  type Usage,
  type WorkloadDocument,
} from '@berth/api';

const MAX_EXAMPLES = 5;
const IN_SERVICE: readonly HostState[] = ['ready', 'overCapacity'];

/** The workloads that were refused, or are still waiting, with the same reason code. */
export interface ReasonGroup {
  readonly code: ReasonCode;
  readonly count: number;
  readonly examples: ReadonlyArray<{ readonly workload: string; readonly tenant?: string; readonly message: string }>;
}

/** The `Sometimes` counts are left out while they are 0. */
type Counts<Always extends string, Sometimes extends string> = Record<Always, number> &
  Partial<Record<Sometimes, number>>;

/** The output of `berth simulate --summary --json`. */
export interface Summary {
  readonly type: 'sim.summary';
  /** The first results of the requests that needed a placement. */
  readonly requests: Readonly<Counts<'placed' | 'moving' | 'waiting' | 'refused', 'booked'>>;
  /** The number of invalid messages of any type. */
  readonly invalid: number;
  /** The instances that notifications reported as evicted, moved, placed, or at the end of their time or work. */
  readonly later: Readonly<Counts<'evicted' | 'moved' | 'placed', 'expired' | 'finished'>>;
  readonly refusals: readonly ReasonGroup[];
  readonly hosts: Readonly<Partial<Record<HostState, number>>>;
  readonly instances: Readonly<Counts<'placed' | 'waiting', 'booked'>>;
  readonly waiting: readonly ReasonGroup[];
  /** The usage of the hosts and pools that are in service at the end. */
  readonly resources: Readonly<Record<string, Usage>>;
}

type Writable<Fields> = { -readonly [Key in keyof Fields]: Fields[Key] };

/** Accumulates a scenario's results into a `Summary`. */
export class SummaryBuilder {
  readonly #requests: Writable<Summary['requests']> = { placed: 0, moving: 0, waiting: 0, refused: 0 };
  readonly #later: Writable<Summary['later']> = { evicted: 0, moved: 0, placed: 0 };
  readonly #refusals: ReasonGroups = new Map();
  #invalid = 0;

  add(result: Result): void {
    const { status, workload, tenant, reason, position, dryRun, repeat } = result;
    if (status === 'invalid') this.#invalid++;
    if (dryRun || repeat || workload === undefined) return;
    if (status === 'refused' && reason) addReason(this.#refusals, { workload, tenant }, reason);
    // Only the first result of a request has a position.
    if (position === undefined) this.#addNotification(result);
    else if (status === 'booked' || status in this.#requests) addTo(this.#requests, status, 1);
  }

  summary(providers: readonly ProviderDocument[], workloads: readonly WorkloadDocument[]): Summary {
    const hosts: Partial<Record<HostState, number>> = {};
    for (const state of providers.filter(({ shared }) => !shared).map(hostStateOf))
      hosts[state] = (hosts[state] ?? 0) + 1;
    const instances: Writable<Summary['instances']> = { placed: 0, waiting: 0 };
    const waiting: ReasonGroups = new Map();
    for (const { workload, tenant, status, instances: placed, waiting: waits = [] } of workloads) {
      instances.placed += placed.length;
      for (const wait of waits) addTo(instances, status, wait.instances.length);
      if (waits[0] && status === 'waiting')
        addReason(waiting, { workload, tenant }, waits[0].obstacle ?? waits[0].reason);
    }
    const inService = providers.filter((provider) => IN_SERVICE.includes(hostStateOf(provider)));
    return {
      type: 'sim.summary',
      requests: this.#requests,
      invalid: this.#invalid,
      later: this.#later,
      refusals: largestFirst(this.#refusals),
      hosts,
      instances,
      waiting: largestFirst(waiting),
      resources: Object.fromEntries(totalUsage(inService)),
    };
  }

  #addNotification({ status, reason, instances = [], moves = [], placements = [] }: Result): void {
    if (status === 'evicted') this.#later.evicted += instances.length;
    if (status === 'released' && (reason?.code === 'expired' || reason?.code === 'finished'))
      addTo(this.#later, reason.code, instances.length);
    this.#later.moved += moves.length;
    this.#later.placed += placements.length;
  }
}

function addTo(counts: Partial<Record<string, number>>, what: string, count: number): void {
  counts[what] = (counts[what] ?? 0) + count;
}

type ReasonGroups = Map<ReasonCode, ReasonGroup>;

function addReason(
  groups: ReasonGroups,
  label: { workload: string; tenant?: string },
  { code, message }: Reason,
): void {
  const { count = 0, examples = [] } = groups.get(code) ?? {};
  groups.set(code, { code, count: count + 1, examples: [...examples, { ...label, message }].slice(0, MAX_EXAMPLES) });
}

function largestFirst(groups: ReasonGroups): ReasonGroup[] {
  return [...groups.values()].sort((one, other) => other.count - one.count);
}
