import type { Fleet } from '../fleet.ts';
import type { Needs } from '../needs.ts';
import type { Host } from '../tree.ts';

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
  concerns?(needs: Needs): boolean;
  /** When the rule admits only hosts that it can list, those hosts. */
  shortlist?(needs: Needs, fleet: Fleet): readonly Host[] | undefined;
  /** What is true of a host that passes, starting with "has", "is" or "can". `removed` are the first few of `count`. */
  words(needs: Needs, removed: readonly [Host, ...Host[]], fleet: Fleet, count: number): string;
  /** Names in the request that the fleet has never heard of, each as a remark for the refusal. */
  unknowns?(needs: Needs, fleet: Fleet): string[];
}
