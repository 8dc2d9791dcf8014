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
  readonly examples: ReadonlyArray<{ readonly workload: string; readonly message: string }>;
}

/** The output of `berth simulate --summary --json`. */
export interface Summary {
  readonly type: 'sim.summary';
  /** The first results of the requests that needed a placement. */
  readonly requests: Readonly<Record<'placed' | 'moving' | 'waiting' | 'refused', number>>;
  /** The number of invalid messages of any type. */
  readonly invalid: number;
  /** The instances that notifications reported as evicted, moved or placed. */
  readonly later: Readonly<Record<'evicted' | 'moved' | 'placed', number>>;
  readonly refusals: readonly ReasonGroup[];
  readonly hosts: Readonly<Partial<Record<HostState, number>>>;
  readonly instances: Readonly<Record<'placed' | 'waiting', number>>;
  readonly waiting: readonly ReasonGroup[];
  /** The usage of the hosts and pools that are in service at the end. */
  readonly resources: Readonly<Record<string, Usage>>;
}

/** Accumulates a scenario's results into a `Summary`. */
export class SummaryBuilder {
  readonly #requests = { placed: 0, moving: 0, waiting: 0, refused: 0 };
  readonly #later = { evicted: 0, moved: 0, placed: 0 };
  readonly #refusals: ReasonGroups = new Map();
  #invalid = 0;

  add(result: Result): void {
    const { status, workload, reason, position, dryRun, repeat } = result;
    if (status === 'invalid') this.#invalid++;
    if (dryRun || repeat || workload === undefined) return;
    if (status === 'refused' && reason) addReason(this.#refusals, workload, reason);
    // Only the first result of a request has a position.
    if (position === undefined) this.#addNotification(result);
    else if (status in this.#requests) this.#requests[status as keyof Summary['requests']]++;
  }

  summary(providers: readonly ProviderDocument[], workloads: readonly WorkloadDocument[]): Summary {
    const hosts: Partial<Record<HostState, number>> = {};
    for (const state of providers.filter(({ shared }) => !shared).map(hostStateOf))
      hosts[state] = (hosts[state] ?? 0) + 1;
    const instances = { placed: 0, waiting: 0 };
    const waiting: ReasonGroups = new Map();
    for (const { workload, instances: placed, waiting: waits = [] } of workloads) {
      instances.placed += placed.length;
      for (const wait of waits) instances.waiting += wait.instances.length;
      if (waits[0]) addReason(waiting, workload, waits[0].obstacle ?? waits[0].reason);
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

  #addNotification({ status, instances = [], moves = [], placements = [] }: Result): void {
    if (status === 'evicted') this.#later.evicted += instances.length;
    this.#later.moved += moves.length;
    this.#later.placed += placements.length;
  }
}

type ReasonGroups = Map<ReasonCode, ReasonGroup>;

function addReason(groups: ReasonGroups, workload: string, { code, message }: Reason): void {
  const { count = 0, examples = [] } = groups.get(code) ?? {};
  groups.set(code, { code, count: count + 1, examples: [...examples, { workload, message }].slice(0, MAX_EXAMPLES) });
}

function largestFirst(groups: ReasonGroups): ReasonGroup[] {
  return [...groups.values()].sort((one, other) => other.count - one.count);
}
