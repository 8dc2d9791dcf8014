import { Heap, type Seated } from '@berth/collections';
import type { Fleet, Host, Provider } from '@berth/fleet';
import type { Cached } from '../shape-cache.ts';
import type { Bound } from './bound.ts';
import { isCheaper } from './toll.ts';

const BYTES_PER_PROSPECT = 200;

/** A host where evictions might make room, and the least that they could cost. */
export interface Prospect extends Seated {
  host: Host;
  bound: Bound;
  /** Whether the host is known to be of the right kind. That is asked only when its turn comes. */
  matches: boolean;
}

/** The prospects for one request shape, in order. Like a ranking, it catches up with the hosts that changed. */
export class Prospects implements Cached {
  readonly #heap = new Heap<Prospect>((a, b) => isCheaper(a.bound.toll, b.bound.toll));
  readonly #byRoot = new Map<Provider, Prospect>();
  /** Those that the last walk found to be of the wrong kind. */
  readonly #misfits: Provider[] = [];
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
  *walk(boundOn: (host: Host) => Bound | undefined, matches: (host: Host) => boolean): Generator<Prospect> {
    for (const root of this.#misfits.splice(0)) this.#drop(root);
    for (const root of this.#fleet.changedSince(this.#version)) {
      const host = root.tree?.report.shared ? undefined : root.tree;
      const bound = host && boundOn(host);
      if (bound) this.#put(host, bound);
      else this.#drop(root);
    }
    this.#version = this.#fleet.version;
    for (const prospect of this.#heap.inOrder()) {
      prospect.matches ||= matches(prospect.host);
      if (prospect.matches) yield prospect;
      else this.#misfits.push(prospect.host.root);
    }
  }

  #put(host: Host, bound: Bound): void {
    let prospect = this.#byRoot.get(host.root);
    if (prospect) {
      prospect.host = host;
      prospect.bound = bound;
      prospect.matches = false;
    } else {
      prospect = { host, bound, matches: false, seat: -1 };
      this.#byRoot.set(host.root, prospect);
    }
    this.#heap.put(prospect);
  }

  #drop(root: Provider): void {
    const prospect = this.#byRoot.get(root);
    if (!prospect) return;
    this.#heap.remove(prospect);
    this.#byRoot.delete(root);
  }
}
