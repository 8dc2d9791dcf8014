import { countOf, type Definition } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import { HALF_LIFE_BOOTS, Mix } from './mix.ts';
import { Snapshot } from './snapshot.ts';

const LEAST_BOOTS_BETWEEN_RENEWALS = 64;
const BOOTS_PER_HOST = 2;
/** A fleet that has grown or shrunk by this share is no longer the one that the snapshot priced. */
const MOST_CHANGE_IN_HOSTS = 1 / 4;
/** Older workloads would have faded to almost nothing. */
const MOST_RECALLED_WORKLOADS = 4 * HALF_LIFE_BOOTS;

/** Keeps the mix while the strategy is `dense`, and says when its snapshot is renewed. Otherwise it keeps nothing. */
export class Forecast {
  readonly #fleet: Fleet;
  readonly #onRenewal: () => void;
  #mix: Mix | undefined;
  #snapshot: Snapshot | undefined;
  #takenAt = { boots: 0, hosts: 0 };

  /** `onRenewal` is called when whatever was worked out from the last snapshot is of no more use. */
  constructor(fleet: Fleet, onRenewal: () => void) {
    this.#fleet = fleet;
    this.#onRenewal = onRenewal;
  }

  observe(definition: Definition, count: number): void {
    this.#currentMix()?.add(definition, count);
  }

  /** Undefined under another strategy, and until there has been a request. */
  snapshot(): Snapshot | undefined {
    const mix = this.#currentMix();
    if (!mix?.boots) {
      this.#replace(undefined);
    } else if (this.#isDue(mix)) {
      this.#replace(new Snapshot(mix.sample(), this.#fleet));
      this.#takenAt = { boots: mix.boots, hosts: this.#fleet.hosts.size };
    }
    return this.#snapshot;
  }

  #currentMix(): Mix | undefined {
    this.#mix = this.#fleet.policy.strategy === 'dense' ? (this.#mix ?? recall(this.#fleet)) : undefined;
    return this.#mix;
  }

  /**
   * A young mix is renewed each time it has grown fourfold. After that, a renewal costs each shape a scan of the hosts, so
   * waiting for a number of boots for each host keeps the cost per boot the same in a fleet of any size.
   */
  #isDue(mix: Mix): boolean {
    const { policy, hosts } = this.#fleet;
    const then = this.#takenAt;
    const interval = Math.min(
      3 * then.boots,
      Math.max(LEAST_BOOTS_BETWEEN_RENEWALS, BOOTS_PER_HOST * hosts.size),
    );
    return (
      this.#snapshot?.policy !== policy ||
      mix.boots - then.boots >= interval ||
      Math.abs(hosts.size - then.hosts) > then.hosts * MOST_CHANGE_IN_HOSTS
    );
  }

  #replace(snapshot: Snapshot | undefined): void {
    if (snapshot !== this.#snapshot) this.#onRenewal();
    this.#snapshot = snapshot;
  }
}

/** After a restart or a change of strategy, the workloads in the ledger are the best record of what is asked for. */
function recall(fleet: Fleet): Mix {
  const mix = new Mix();
  const entities = Array.from(fleet.workloads(), ({ entity }) => entity);
  entities.sort((a, b) => a.arrival - b.arrival);
  for (const { definition } of entities.slice(-MOST_RECALLED_WORKLOADS))
    mix.add(definition, countOf(definition));
  return mix;
}
