import { Heap, type Seated } from '@berth/collections';
import type { Fleet, Host, Provider } from '@berth/fleet';
import { type Inquiry, matchesShape } from '../offers.ts';
import type { Cached } from '../shape-cache.ts';
import { Deficit, greatest, leastVictims, less } from './deficit.ts';
import { type Suspect, suspectsAmong, type Warrant } from './suspects.ts';
import { ageOf, isCheaper, type Toll } from './toll.ts';

const BYTES_PER_PROSPECT = 150;

/** A host where evictions might make room, and the least that they could cost. */
export interface Prospect extends Seated {
  readonly host: Host;
  readonly bound: Toll;
}

/** The prospects for one request shape, in order. Like a ranking, it catches up with the hosts that changed. */
export class Prospects implements Cached {
  readonly #heap = new Heap<Prospect>((a, b) => isCheaper(a.bound, b.bound));
  readonly #byRoot = new Map<Provider, Prospect>();
  readonly #fleet: Fleet;
  readonly #epoch: number;
  #version = 0;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    this.#epoch = fleet.epoch;
  }

  get bytes(): number {
    return BYTES_PER_PROSPECT * this.#byRoot.size;
  }

  /** It would not hear that a host is gone. */
  get isTorn(): boolean {
    return this.#fleet.epoch !== this.#epoch;
  }

  /** From the most promising on. The fleet must not change noticeably during the walk. */
  *walk(inquiry: Inquiry, warrant: Warrant, reachesFar: boolean): Generator<Prospect> {
    const { fleet } = inquiry;
    for (const root of fleet.changedSince(this.#version)) {
      const stale = this.#byRoot.get(root);
      if (stale) this.#heap.remove(stale);
      const host = fleet.hosts.get(root.name);
      const bound = host && boundOn(host, inquiry, warrant, reachesFar);
      const prospect = bound && { host, bound, seat: -1 };
      if (prospect) this.#heap.put(prospect);
      if (prospect) this.#byRoot.set(root, prospect);
      else this.#byRoot.delete(root);
    }
    this.#version = fleet.version;
    yield* this.#heap.inOrder();
  }
}

/** By amounts alone, and from the host alone, so that it can be kept. Undefined when no eviction could do. */
export function boundOn(
  host: Host,
  inquiry: Inquiry,
  warrant: Warrant,
  reachesFar: boolean,
): Toll | undefined {
  const { needs, fleet } = inquiry;
  if (!matchesShape(host, inquiry)) return undefined;
  const deficit = new Deficit(host, needs);
  if (reachesFar && deficit.amounts.length === 0) return [];
  const suspects = suspectsAmong(host.root.instances, warrant, { ...needs, workload: undefined }, fleet);
  suspects.sort((a, b) => a.priority - b.priority);
  const taken: Array<{ suspect: Suspect; relief: number[] }> = [];
  let lacking = deficit.amounts;
  let ceiling: number | undefined;
  for (const suspect of suspects) {
    if (ceiling !== undefined && suspect.priority > ceiling) break;
    const relief = deficit.reliefFrom(suspect.instance);
    taken.push({ suspect, relief });
    lacking = less(lacking, relief);
    if (lacking.every((amount) => amount <= 0)) ceiling = suspect.priority;
  }
  if (ceiling === undefined) return undefined;
  const most = taken.map(({ relief }) => relief).reduce(greatest);
  const count = Math.max(1, leastVictims(deficit.amounts, most));
  if (reachesFar) return [ceiling, count];
  const able = taken.filter(({ relief }) => leastVictims(less(deficit.amounts, relief), most) < count);
  return [ceiling, count, able.reduce((age, { suspect }) => Math.min(age, ageOf(suspect)), 0)];
}
