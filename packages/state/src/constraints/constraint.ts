import { didYouMean } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Needs } from '../model/needs.ts';
import type { Host } from '../model/tree.ts';

/** The shape of a rule that reads nothing of the request but its rank. One verdict then serves every ranking. */
export const ANY_REQUEST = (): null => null;

/** A hard rule about a host as a whole. Amounts, which concern the providers in and around it, are checked after. */
export interface Constraint {
  /** As a refusal's funnel shows it. */
  readonly name: string;
  /** A `match` rule would fail even if the host were empty; a `room` rule may pass as instances leave. */
  readonly kind: 'match' | 'room';
  admits(host: Host, needs: Needs, fleet: Fleet): boolean;
  /**
   * All that `admits` reads apart from the host and the policy, as JSON data. Requests that agree on it share
   * cached verdicts. A rule without one differs for every request, and is applied while walking the ranking.
   */
  shape?(needs: Needs, fleet: Fleet): unknown;
  /** Without a shape: all that it reads of a new boot, so that a solver can treat the boots that agree on it as one. */
  shapeInBatch?(needs: Needs): unknown;
  /** With a shape: it reads neither usage nor condition, so a verdict lasts until the host's tree is worked out anew. */
  readonly steady?: boolean;
  /** Without a shape: false for a request for which it admits every host. */
  appliesTo?(needs: Needs): boolean;
  /** When the rule admits only hosts that it can list, those hosts. */
  candidates?(needs: Needs, fleet: Fleet): readonly Host[] | undefined;
  /** What is true of a host that passes, starting with "has", "is" or "can". `removed` are the first few of `count`. */
  words(needs: Needs, removed: readonly [Host, ...Host[]], fleet: Fleet, count: number): string;
  /** Names in the request that the fleet has never heard of, each as a remark for the refusal. */
  unknownNames?(needs: Needs, fleet: Fleet): string[];
}

const MAX_UNKNOWN_NAMES = 3;

/** A remark on each name that is not among the known ones, with the nearest that is. */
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
