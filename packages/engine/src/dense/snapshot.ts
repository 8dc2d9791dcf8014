import type { Policy } from '@berth/contracts';
import type { Demand, Fleet, Host, Pick, Provider } from '@berth/fleet';
import { LRUCache } from 'lru-cache';
import type { Shape } from './mix.ts';
import { Profiles } from './profiles.ts';
import { Room } from './room.ts';
import { strandedIn } from './stranded.ts';
import { type Valuation, valuationOf, worthOfNamed } from './valuation.ts';

const MOST_EVALUATIONS = 65_536;
/** Their keys grow with the size of a host's tree. */
const MOST_KEY_CHARACTERS = 16_000_000;

/** A host as it is now. */
interface Standing {
  readonly room: Room;
  stranded?: number;
}

/** The mix at one moment, priced on the fleet of that moment. What it says of a host depends on that host alone. */
export class Snapshot {
  readonly policy: Policy;
  readonly #fleet: Fleet;
  readonly #profiles: Profiles;
  readonly #valuation: Valuation;
  /** By root: at most one for each host, dropped when the host changes. */
  readonly #standings = new WeakMap<Provider, Standing>();
  #version: number;
  readonly #evaluations = new LRUCache<string, number>({
    max: MOST_EVALUATIONS,
    maxSize: MOST_KEY_CHARACTERS,
    sizeCalculation: (_, key) => key.length,
  });

  constructor(shapes: readonly Shape[], fleet: Fleet) {
    this.policy = fleet.policy;
    this.#fleet = fleet;
    this.#version = fleet.version;
    this.#profiles = new Profiles(shapes, fleet);
    this.#valuation = valuationOf(shapes, fleet, (host) => this.#standingOf(host).room);
  }

  /**
   * What the picks in one host's tree would add to its stranded capacity, from -1 to 1: 1/2 when they strand as much
   * as they take, and below 0 when they take what was stranded. Picks in pools strand nothing.
   */
  stranding(picks: readonly Pick[]): number {
    const host = picks[0]?.provider.tree;
    if (!host || host.report.shared) return 0;
    const standing = this.#standingOf(host);
    standing.stranded ??= this.#stranded(standing.room);
    const added = this.#stranded(standing.room.after(picks)) - standing.stranded;
    if (added === 0) return 0;
    const { prices } = this.#valuation;
    const taken = picks.reduce((sum, { demand }) => sum + worthOfNamed(demand.amounts, prices), 0);
    return added / (Math.abs(added) + taken);
  }

  /** For each of some providers of one host, a number that is lower the less it strands as the next pick. */
  compare(providers: readonly Provider[], demand: Demand, earlier: readonly Pick[]): number[] {
    const host = providers[0]?.tree;
    if (!host) return [];
    const room = this.#standingOf(host).room.after(earlier);
    const labels = providers.map((provider) => room.labelOf(provider));
    if (labels.every((label) => label === labels[0])) return labels.map(() => 0);
    const stranded: number[] = [];
    for (const provider of providers) {
      const twin = labels.indexOf(labels[stranded.length]);
      stranded.push(stranded[twin] ?? this.#stranded(room.after([{ demand, provider }])));
    }
    return stranded;
  }

  #standingOf(host: Host): Standing {
    const { version } = this.#fleet;
    if (version !== this.#version)
      for (const root of this.#fleet.changedSince(this.#version)) this.#standings.delete(root);
    this.#version = version;
    let standing = this.#standings.get(host.root);
    if (!standing) {
      standing = { room: Room.of(host, this.#profiles.of(host)) };
      this.#standings.set(host.root, standing);
    }
    return standing;
  }

  #stranded(room: Room): number {
    const key = room.key();
    let stranded = this.#evaluations.get(key);
    if (stranded === undefined) {
      stranded = strandedIn(room, this.#valuation);
      this.#evaluations.set(key, stranded);
    }
    return stranded;
  }
}
