import {
  type HostState,
  hostStateOf,
  type ProviderDocument,
  type Reason,
  type ReasonCode,
  type Result,
  totalUse,
  type Use,
  type WorkloadDocument,
} from '@berth/contracts';

const MOST_EXAMPLES = 5;
const IN_SERVICE: readonly HostState[] = ['ready', 'overCapacity'];

/** The workloads that were turned down, or left waiting, for one reason. */
export interface Shortfall {
  readonly code: ReasonCode;
  readonly count: number;
  readonly examples: ReadonlyArray<{ readonly workload: string; readonly message: string }>;
}

/** The one line of `berth simulate --summary --json`. */
export interface Summary {
  readonly type: 'sim.summary';
  /** The first answers to the requests that asked for room. */
  readonly requests: Readonly<Record<'placed' | 'moving' | 'waiting' | 'refused', number>>;
  /** Messages of any kind. */
  readonly invalid: number;
  /** What happened to instances later. */
  readonly later: Readonly<Record<'evicted' | 'moved' | 'placed', number>>;
  readonly refusals: readonly Shortfall[];
  readonly hosts: Readonly<Partial<Record<HostState, number>>>;
  readonly instances: Readonly<Record<'placed' | 'waiting', number>>;
  readonly waiting: readonly Shortfall[];
  /** Of the hosts and pools that are in service at the end. */
  readonly resources: Readonly<Record<string, Use>>;
}

/** Counts a scenario's results as they come. */
export class Tally {
  readonly #requests = { placed: 0, moving: 0, waiting: 0, refused: 0 };
  readonly #later = { evicted: 0, moved: 0, placed: 0 };
  readonly #refusals = new Shortfalls();
  #invalid = 0;

  note(result: Result): void {
    const { status, workload, reason, position, dryRun, repeat } = result;
    if (status === 'invalid') this.#invalid++;
    if (dryRun || repeat || workload === undefined) return;
    if (status === 'refused' && reason) this.#refusals.add(workload, reason);
    if (position === undefined) this.#noteNews(result);
    else if (status in this.#requests) this.#requests[status as keyof Summary['requests']]++;
  }

  summary(providers: readonly ProviderDocument[], workloads: readonly WorkloadDocument[]): Summary {
    const hosts: Partial<Record<HostState, number>> = {};
    for (const state of providers.filter(({ shared }) => !shared).map(hostStateOf))
      hosts[state] = (hosts[state] ?? 0) + 1;
    const [instances, waiting] = [{ placed: 0, waiting: 0 }, new Shortfalls()];
    for (const { workload, instances: placed, waiting: waits = [] } of workloads) {
      instances.placed += placed.length;
      for (const wait of waits) instances.waiting += wait.instances.length;
      if (waits[0]) waiting.add(workload, waits[0].obstacle ?? waits[0].reason);
    }
    const inService = providers.filter((provider) => IN_SERVICE.includes(hostStateOf(provider)));
    return {
      type: 'sim.summary',
      requests: this.#requests,
      invalid: this.#invalid,
      later: this.#later,
      refusals: this.#refusals.list(),
      hosts,
      instances,
      waiting: waiting.list(),
      resources: Object.fromEntries(totalUse(inService)),
    };
  }

  #noteNews({ status, instances = [], moves = [], placements = [] }: Result): void {
    if (status === 'evicted') this.#later.evicted += instances.length;
    this.#later.moved += moves.length;
    this.#later.placed += placements.length;
  }
}

class Shortfalls {
  readonly #byCode = new Map<ReasonCode, Shortfall>();

  add(workload: string, { code, message }: Reason): void {
    const { count = 0, examples = [] } = this.#byCode.get(code) ?? {};
    const kept = [...examples, { workload, message }].slice(0, MOST_EXAMPLES);
    this.#byCode.set(code, { code, count: count + 1, examples: kept });
  }

  list(): Shortfall[] {
    return [...this.#byCode.values()].sort((one, other) => other.count - one.count);
  }
}
