import { sumOf } from '@berth/base';
import {
  canSupply,
  type Demand,
  freeCapacity,
  isAncestorOrSelf,
  maxAllocation,
  type Needs,
  type Pick,
  type Provider,
} from '@berth/state';
import { amountOf } from './demands.ts';

/** One instance's demand during a search: how many units it needs, and the providers picked for them so far. */
export interface DemandState {
  readonly demand: Demand;
  /** The instance's index, when several instances are assigned together. */
  readonly instance: number;
  readonly units: number;
  readonly picked: ProviderState[];
  /** Suppliers that were tried and failed. Skipping them for later units avoids trying permutations. */
  readonly rejected: Set<ProviderState>;
}

/** A provider's state during a search. */
export interface ProviderState {
  readonly provider: Provider;
  /** By demand index: whether the provider is of a suitable kind. */
  readonly eligible: readonly boolean[];
  readonly free: Map<string, number>;
  /** The demands that are assigned to this provider. */
  readonly demandStates: DemandState[];
}

/** A partial assignment of demands to providers, with feasibility checks and keys for symmetry breaking. */
export class ProviderAssignment {
  readonly needs: Needs;
  readonly suppliers: readonly ProviderState[];

  constructor(providers: readonly Provider[], needs: Needs, asIfEmpty: boolean) {
    this.needs = needs;
    const classes = [...needs.totals.keys()];
    this.suppliers = providers.map((provider) => ({
      provider,
      eligible: needs.demands.map((demand) => canSupply(provider, demand)),
      free: new Map(
        classes.map((resourceClass) => [resourceClass, freeCapacity(provider, resourceClass, needs, asIfEmpty)]),
      ),
      demandStates: [],
    }));
  }

  canAssign(supplier: ProviderState, demandState: DemandState): boolean {
    const { demand, instance } = demandState;
    if (!supplier.eligible[demand.index] || demandState.rejected.has(supplier)) return false;
    if (supplier.demandStates.includes(demandState)) return false;
    if (this.isolates(demand) && this.isIsolated(supplier, instance)) return false;
    return demand.amounts.every(
      ([resourceClass, amount]) => amount <= this.#maxAllocatable(supplier, resourceClass, instance),
    );
  }

  assign(supplier: ProviderState, demandState: DemandState): void {
    supplier.demandStates.push(demandState);
    demandState.picked.push(supplier);
    this.#allocate(supplier, demandState, 1);
  }

  /** Undoes the last `assign`. */
  unassign(supplier: ProviderState, demandState: DemandState): void {
    supplier.demandStates.pop();
    demandState.picked.pop();
    this.#allocate(supplier, demandState, -1);
  }

  isolates(demand: Demand): boolean {
    return this.needs.definition.isolate === true && demand.part !== undefined;
  }

  /** Whether the supplier already serves an isolated part of this instance. */
  isIsolated(supplier: ProviderState, instance: number): boolean {
    return supplier.demandStates.some(
      (demandState) => demandState.instance === instance && this.isolates(demandState.demand),
    );
  }

  /** Whether one `sameSubtree` list can still hold: one of its picks must be an ancestor of all the others. */
  canShareSubtree(members: readonly DemandState[]): boolean {
    const picked = members.flatMap((demandState) => demandState.picked);
    const open = members.filter((demandState) => demandState.picked.length < demandState.units);
    const roots = this.suppliers.filter((root) =>
      picked.every(({ provider }) => isAncestorOrSelf(root.provider, provider)),
    );
    return roots.some(
      (root) =>
        (picked.includes(root) || open.some((demandState) => this.canAssign(root, demandState))) &&
        this.#subtreeHasCapacity(root, open),
    );
  }

  /** Encodes all of a supplier's state that affects the remaining search. `subtrees` are the unfinished lists. */
  stateKeyOf(
    supplier: ProviderState,
    demandState: DemandState,
    subtrees: ReadonlyArray<readonly DemandState[]>,
  ): string {
    const { provider, eligible, free, demandStates } = supplier;
    const amounts = [...free].map(([resourceClass, left]) => [
      left,
      this.#maxAllocatable(supplier, resourceClass, demandState.instance),
      maxAllocation(provider, resourceClass),
    ]);
    const flags = [
      ...eligible,
      this.canAssign(supplier, demandState),
      this.isIsolated(supplier, demandState.instance),
      ...subtrees.map((members) => members.some((member) => demandStates.includes(member))),
    ];
    return `${amounts}/${flags.map(Number).join('')}`;
  }

  /** Equal for two assignments that differ only by a permutation of identical providers or subtrees. */
  canonicalKey(demandState: DemandState, subtrees: ReadonlyArray<readonly DemandState[]>): string {
    const keepsTreeStructure = this.needs.subtrees.length > 0;
    const below = new Map<Provider | undefined, string[]>();
    for (const supplier of this.suppliers.toReversed()) {
      const parent = keepsTreeStructure ? supplier.provider.parent : undefined;
      const text = `${this.stateKeyOf(supplier, demandState, subtrees)}(${below.get(supplier.provider)?.sort() ?? ''})`;
      (below.get(parent) ?? below.set(parent, []).get(parent))?.push(text);
    }
    return String(below.get(undefined)?.sort());
  }

  /** A counting check, first for each demand alone and then for all of them together. */
  #subtreeHasCapacity(root: ProviderState, demandStates: readonly DemandState[]): boolean {
    const eligibleFor = (some: readonly DemandState[]): ProviderState[] =>
      this.suppliers.filter(
        (supplier) =>
          isAncestorOrSelf(root.provider, supplier.provider) &&
          some.some((demandState) => this.canAssign(supplier, demandState)),
      );
    if (demandStates.some((demandState) => eligibleFor([demandState]).length < unitsLeft([demandState]))) return false;
    if (demandStates.length < 2) return true;
    return [...this.needs.totals.keys()].every((resourceClass) => {
      const consumers = demandStates.filter(({ demand }) => amountOf(demand, resourceClass) > 0);
      const suppliers = eligibleFor(consumers);
      const lacksSuppliers = this.needs.definition.isolate && unitsLeft(consumers) > suppliers.length;
      return !lacksSuppliers && !lacksAmount(resourceClass, consumers, suppliers);
    });
  }

  #maxAllocatable({ provider, free, demandStates }: ProviderState, resourceClass: string, instance: number): number {
    let limit = maxAllocation(provider, resourceClass);
    for (const demandState of demandStates)
      if (demandState.instance === instance) limit -= amountOf(demandState.demand, resourceClass);
    return Math.min(limit, free.get(resourceClass) ?? 0);
  }

  #allocate({ free }: ProviderState, { demand }: DemandState, step: 1 | -1): void {
    for (const [resourceClass, amount] of demand.amounts) {
      free.set(resourceClass, (free.get(resourceClass) ?? 0) - amount * step);
    }
  }
}

export function demandStateOf(demand: Demand, instance: number, units: number): DemandState {
  return { demand, instance, units, picked: [], rejected: new Set() };
}

export function picksIn({ demand, picked }: DemandState): Pick[] {
  return picked.map(({ provider }) => ({ demand, provider }));
}

export function unitsLeft(demandStates: readonly DemandState[]): number {
  return sumOf(demandStates, ({ units, picked }) => units - picked.length);
}

/** Whether the demands still need more of the class than the suppliers have free in total. */
export function lacksAmount(
  name: string,
  demandStates: readonly DemandState[],
  suppliers: readonly ProviderState[],
): boolean {
  const wanted = sumOf(demandStates, ({ demand, units, picked }) => (units - picked.length) * amountOf(demand, name));
  return wanted > sumOf(suppliers, ({ free }) => Math.max(0, free.get(name) ?? 0));
}
