import { countOf, type Definition } from '@berth/api';
import type { Steps } from '@berth/base';
import type { Fleet } from '@berth/state';
import type { SlicedSearch } from '../slices/sliced-search.ts';
import { MixSnapshot } from './mix-snapshot.ts';
import { HALF_LIFE_BOOTS, RequestMix } from './request-mix.ts';

const MIN_BOOTS_BETWEEN_RENEWALS = 64;
const BOOTS_PER_HOST = 2;
/** The snapshot's prices are stale once the number of hosts has changed by this fraction. */
const MAX_CHANGE_IN_HOSTS = 1 / 4;
/** The weight of any older workload would have decayed to almost zero. */
const MAX_REPLAYED_WORKLOADS = 4 * HALF_LIFE_BOOTS;

/** Tracks the request mix and renews its snapshot while the strategy is `dense`. Otherwise it holds no data. */
export class MixTracker {
  readonly #fleet: Fleet;
  readonly #onRenewal: () => void;
  #mix: RequestMix | undefined;
  #snapshot: MixSnapshot | undefined;
  /** Set while the next snapshot is being taken, which any request's search continues. */
  #renewal: Steps<MixSnapshot> | undefined;
  #takenAt = { boots: 0, hosts: 0 };

  /** `onRenewal` is called when results computed from the previous snapshot become invalid. */
  constructor(fleet: Fleet, onRenewal: () => void) {
    this.#fleet = fleet;
    this.#onRenewal = onRenewal;
  }

  observe(definition: Definition, count: number): void {
    this.#currentMix()?.add(definition, count);
  }

  /** Returns undefined under any other strategy, and before the first request. */
  snapshot(search?: SlicedSearch): MixSnapshot | undefined {
    const mix = this.#currentMix();
    if (!mix?.boots) {
      this.#renewal = undefined;
      this.#replace(undefined);
    }
    // A snapshot that was begun under another policy is due again at once.
    while (mix?.boots && (this.#renewal || this.#isDue(mix))) {
      this.#renewal ??= MixSnapshot.take(mix.sample(), this.#fleet);
      let step = this.#renewal.next();
      for (let done = 1; !step.done; step = this.#renewal.next()) search?.check(done++);
      this.#renewal = undefined;
      this.#replace(step.value);
      this.#takenAt = { boots: mix.boots, hosts: this.#fleet.hosts.size };
    }
    return this.#snapshot;
  }

  #currentMix(): RequestMix | undefined {
    this.#mix = this.#fleet.policy.strategy === 'dense' ? (this.#mix ?? mixFromLedger(this.#fleet)) : undefined;
    return this.#mix;
  }

  /**
   * At first the snapshot is renewed whenever the mix has grown fourfold. A renewal costs one host scan per flavor, so
   * later the interval is proportional to the number of hosts, which keeps the cost per boot independent of fleet size.
   */
  #isDue(mix: RequestMix): boolean {
    const { policy, hosts } = this.#fleet;
    const last = this.#takenAt;
    const interval = Math.min(3 * last.boots, Math.max(MIN_BOOTS_BETWEEN_RENEWALS, BOOTS_PER_HOST * hosts.size));
    return (
      this.#snapshot?.policy !== policy ||
      mix.boots - last.boots >= interval ||
      Math.abs(hosts.size - last.hosts) > last.hosts * MAX_CHANGE_IN_HOSTS
    );
  }

  #replace(snapshot: MixSnapshot | undefined): void {
    if (snapshot !== this.#snapshot) this.#onRenewal();
    this.#snapshot = snapshot;
  }
}

/** After a restart or a change of strategy, the workloads in the ledger are the best record of past requests. */
function mixFromLedger(fleet: Fleet): RequestMix {
  const mix = new RequestMix();
  for (const { definition } of fleet.newestWorkloads(MAX_REPLAYED_WORKLOADS)) mix.add(definition, countOf(definition));
  return mix;
}
