import { demandStateOf, NumaDivision, numaScopesOf, ProviderAssignment, picksIn } from '@berth/engine';
import { type Host, type Needs, type Pick, type Provider, reachableProviders } from '@berth/state';

/** Enough for eight NUMA nodes with a few pools, or for two devices out of eight. */
const MAX_OPTIONS = 32;
const MAX_STEPS = 2000;

/**
 * Lists the ways to supply one instance on the empty host; undefined if there are too many to model. They use the
 * fewest NUMA nodes. An instance that has to span more is left to the engine, which divides it as the room allows.
 */
export function enumeratePicks(host: Host, needs: Needs): Pick[][] | undefined {
  const providers = reachableProviders(host);
  const units = needs.demands.map(({ count }) => count);
  if (host.numaNodes.length === 0) return enumerateAmong(providers, needs, units);
  const found: Pick[][] = [];
  let fewest = Number.POSITIVE_INFINITY;
  for (const scope of numaScopesOf({ providers, needs, units, asIfEmpty: true })) {
    if (scope.nodeCount > fewest) break;
    const division = NumaDivision.of({ providers: scope.providers, needs, units, asIfEmpty: true });
    const others = enumerateAmong(scope.providers, needs, division?.otherUnits ?? units);
    if (!others) return undefined;
    found.push(...(division ? others.flatMap((picks) => division.complete([picks]) ?? []) : others));
    if (found.length > MAX_OPTIONS) return undefined;
    if (found.length > 0) fewest = scope.nodeCount;
  }
  return found;
}

function enumerateAmong(providers: readonly Provider[], needs: Needs, units: readonly number[]): Pick[][] | undefined {
  const assignment = new ProviderAssignment(providers, needs, true);
  const demandStates = needs.demands.map((demand) => demandStateOf(demand, 0, units[demand.index] ?? 0));
  const subtrees = needs.subtrees.map((members) => demandStates.filter(({ demand }) => members.includes(demand)));
  const found: Pick[][] = [];
  let steps = 0;
  // A demand takes its suppliers in ascending order, which lists combinations instead of permutations.
  const extend = (position: number, firstSupplier: number): boolean => {
    const demandState = demandStates[position];
    if (!demandState) return found.push(demandStates.flatMap(picksIn)) <= MAX_OPTIONS;
    const missing = demandState.units - demandState.picked.length;
    if (missing === 0) return extend(position + 1, 0);
    return assignment.suppliers.every((supplier, index) => {
      if (index < firstSupplier || index + missing > assignment.suppliers.length) return true;
      if (!assignment.canAssign(supplier, demandState)) return true;
      if (++steps > MAX_STEPS) return false;
      assignment.assign(supplier, demandState);
      const isComplete =
        !subtrees.every((members) => assignment.canShareSubtree(members)) || extend(position, index + 1);
      assignment.unassign(supplier, demandState);
      return isComplete;
    });
  };
  return extend(0, 0) ? found : undefined;
}
