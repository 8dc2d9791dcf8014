import { didYouMean } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Needs } from '../model/needs.ts';
import type { Host } from '../model/tree.ts';

/**
 * The `shape` of a constraint that reads nothing of the request but its rank, so all requests share its cached results.
 */
export const ANY_REQUEST = (): null => null;

/** A hard rule that a host passes or fails, like a kube-scheduler filter. Resource amounts are checked after these. */
export interface Constraint {
  /** The name that a refusal's funnel shows. */
  readonly name: string;
  /** A `match` constraint would fail even on an empty host. A `room` constraint may pass once instances leave. */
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
  /** The only hosts that the constraint could admit, if it can list them. */
  candidates?(needs: Needs, fleet: Fleet): readonly Host[] | undefined;
  /**
   * For a refusal: what is true of a host that passes, starting with "has", "is" or "can". `removed` holds the first
   * few of the `count` hosts that failed.
   */
  words(needs: Needs, removed: readonly [Host, ...Host[]], fleet: Fleet, count: number): string;
  /** For a refusal: a remark on each name in the request that does not exist in the fleet. */
  unknownNames?(needs: Needs, fleet: Fleet): string[];
}

const MAX_UNKNOWN_NAMES = 3;

/** Describes each name that is not among the known ones, and suggests the nearest that is. */
export function describeUnknownNames(
  what: string,
  names: readonly string[],
  findKnown: () => Iterable<string>,
): string[] {
  if (names.length === 0) return [];
  const known = new Set(findKnown());
  return names
    .filter((name) => !known.has(name))
    .slice(0, MAX_UNKNOWN_NAMES)
    .map((name) => `the ${what} ${name} is unknown${didYouMean(name, known)}`);
}
