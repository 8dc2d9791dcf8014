import { didYouMean } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Needs } from '../model/needs.ts';
import type { Host } from '../model/tree.ts';

/**
 * The `shape` of a rule that reads nothing of the request except its position in the wait queue. All requests share its
 * cached results, which are computed for the first position and checked again for the chosen host.
 */
export const ANY_REQUEST = (): null => null;

/** A hard rule that a host passes or fails, like a kube-scheduler filter. Resource amounts are checked after these. */
export interface Constraint {
  /** The name in a refusal's funnel, which counts the hosts that each constraint removed. */
  readonly name: string;
  /**
   * A `match` constraint fails whatever runs on the host, like kube-scheduler's UnschedulableAndUnresolvable. A `room`
   * constraint depends on the host's current use. They give the reasons `no-match` and `no-capacity`.
   */
  readonly kind: 'match' | 'room';
  admits(host: Host, needs: Needs, fleet: Fleet): boolean;
  /**
   * The cache key: everything that `admits` reads apart from the host and the policy, as JSON data. Requests with equal
   * shapes share cached results. A constraint without a shape is evaluated for each request, on the best hosts first.
   */
  shape?(needs: Needs, fleet: Fleet): unknown;
  /**
   * For a constraint without `shape`: what it reads of a new boot. The solver treats boots that agree on this as alike.
   */
  shapeInBatch?(needs: Needs): unknown;
  /**
   * With `shape`: the constraint reads neither usage nor status, so a result stays cached until the tree is rebuilt.
   */
  readonly steady?: boolean;
  /** For a constraint without `shape`: false if it admits every host for this request. */
  appliesTo?(needs: Needs): boolean;
  /**
   * The phrase for a refusal's message: what is true of a host that passes. It starts with "has", "is" or "can", which
   * the message inflects. `removed` holds the first few of the `count` hosts that failed.
   */
  words(needs: Needs, removed: readonly [Host, ...Host[]], fleet: Fleet, count: number): string;
  /** For a refusal: a remark on each name in the request that does not exist in the fleet. */
  unknownNames?(needs: Needs, fleet: Fleet, suggest: Suggest): string[];
}

/** Returns a remark that names a similar known name, or ''. */
export type Suggest = typeof didYouMean;

/** Where hosts are reserved for other tenants, a tenant gets no suggestion, because any name might be one of theirs. */
export function suggesterFor(tenant: string | undefined, fleet: Fleet, suggest: Suggest = didYouMean): Suggest {
  if (tenant === undefined) return suggest;
  return (unknown, known) => {
    const isShared = [...fleet.aggregates.values()].every(({ rules }) => rules.tenants?.has(tenant) ?? true);
    return isShared ? suggest(unknown, known) : '';
  };
}

const MAX_UNKNOWN_NAMES = 3;

/** Describes each name that is not among the known ones, and suggests the nearest that is. */
export function describeUnknownNames(
  what: string,
  names: readonly string[],
  suggest: Suggest,
  findKnown: () => Iterable<string>,
): string[] {
  if (names.length === 0) return [];
  const [known, unknown] = [new Set<string>(), new Set(names)];
  for (const name of findKnown()) {
    if (unknown.delete(name) && unknown.size === 0) return [];
    known.add(name);
  }
  return [...unknown]
    .slice(0, MAX_UNKNOWN_NAMES)
    .map((name) => `the ${what} ${name} is unknown${suggest(name, known)}`);
}

/** The names of all the items. Most providers share such a collection with many others, and it is read only once. */
export function* namesOf<Item>(
  items: Iterable<Item>,
  collectionOf: (item: Item) => { keys(): Iterable<string> },
): Generator<string> {
  const seen = new Set<object>();
  for (const item of items) {
    const collection = collectionOf(item);
    if (!seen.has(collection)) yield* collection.keys();
    seen.add(collection);
  }
}
