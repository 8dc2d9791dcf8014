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

/** The units of one demand of one instance that the search must assign to providers. */
export interface Requirement {
  readonly demand: Demand;
  /** The instance's index, when several instances are assigned together. */
  readonly copy: number;
  readonly units: number;
  readonly picked: Supplier[];
  /** Suppliers that were tried and failed. Skipping them for later units avoids trying permutations. */
  readonly rejected: Set<Supplier>;
}

/** A provider's state during a search. */
export interface Supplier {
  readonly provider: Provider;
  /** By demand index: whether the provider is of a suitable kind. */
  readonly eligible: readonly boolean[];
  readonly free: Map<string, number>;
  /** The requirements that are assigned to this provider. */
  readonly requirements: Requirement[];
}

/** A partial assignment of requirements to providers, with feasibility checks and keys for symmetry breaking. */
export class ProviderAssignment {
  readonly needs: Needs;
  readonly suppliers: readonly Supplier[];

  constructor(providers: readonly Provider[], needs: Needs, asIfEmpty: boolean) {
    this.needs = needs;
    const classes = [...needs.totals.keys()];
    this.suppliers = providers.map((provider) => ({
      provider,
      eligible: needs.demands.map((demand) => canSupply(provider, demand)),
      free: new Map(
        classes.map((resourceClass) => [resourceClass, freeCapacity(provider, resourceClass, needs, asIfEmpty)]),
      ),
      requirements: [],
    }));
  }

  canAssign(supplier: Supplier, requirement: Requirement): boolean {
    const { demand, copy } = requirement;
    if (!supplier.eligible[demand.index] || requirement.rejected.has(supplier)) return false;
    if (supplier.requirements.includes(requirement)) return false;
    if (this.isolates(demand) && this.isIsolated(supplier, copy)) return false;
    return demand.amounts.every(
      ([resourceClass, amount]) => amount <= this.#maxAllocatable(supplier, resourceClass, copy),
    );
  }

  assign(supplier: Supplier, requirement: Requirement): void {
    supplier.requirements.push(requirement);
    requirement.picked.push(supplier);
    this.#allocate(supplier, requirement, 1);
  }

  /** Undoes the last `assign`. */
  unassign(supplier: Supplier, requirement: Requirement): void {
    supplier.requirements.pop();
    requirement.picked.pop();
    this.#allocate(supplier, requirement, -1);
  }

  isolates(demand: Demand): boolean {
    return this.needs.definition.isolate === true && demand.part !== undefined;
  }

  /** Whether the supplier already serves an isolated part of this instance. */
  isIsolated(supplier: Supplier, copy: number): boolean {
    return supplier.requirements.some((requirement) => requirement.copy === copy && this.isolates(requirement.demand));
  }

  /** Whether one `sameSubtree` list can still hold: one of its picks must be an ancestor of all the others. */
  canShareSubtree(members: readonly Requirement[]): boolean {
    const picked = members.flatMap((requirement) => requirement.picked);
    const open = members.filter((requirement) => requirement.picked.length < requirement.units);
    const roots = this.suppliers.filter((root) =>
      picked.every(({ provider }) => isAncestorOrSelf(root.provider, provider)),
    );
    return roots.some(
      (root) =>
        (picked.includes(root) || open.some((requirement) => this.canAssign(root, requirement))) &&
        this.#subtreeHasCapacity(root, open),
    );
  }

  /** Encodes all of a supplier's state that affects the remaining search. `subtrees` are the unfinished lists. */
  stateKeyOf(supplier: Supplier, requirement: Requirement, subtrees: ReadonlyArray<readonly Requirement[]>): string {
    const { provider, eligible, free, requirements } = supplier;
    const amounts = [...free].map(([resourceClass, left]) => [
      left,
      this.#maxAllocatable(supplier, resourceClass, requirement.copy),
      maxAllocation(provider, resourceClass),
    ]);
    const flags = [
      ...eligible,
      this.canAssign(supplier, requirement),
      this.isIsolated(supplier, requirement.copy),
      ...subtrees.map((members) => members.some((member) => requirements.includes(member))),
    ];
    return `${amounts}/${flags.map(Number).join('')}`;
  }

  /** Equal for two assignments that differ only by a permutation of identical providers or subtrees. */
  canonicalKey(requirement: Requirement, subtrees: ReadonlyArray<readonly Requirement[]>): string {
    const keepsTreeStructure = this.needs.subtrees.length > 0;
    const below = new Map<Provider | undefined, string[]>();
    for (const supplier of this.suppliers.toReversed()) {
      const parent = keepsTreeStructure ? supplier.provider.parent : undefined;
      const text = `${this.stateKeyOf(supplier, requirement, subtrees)}(${below.get(supplier.provider)?.sort() ?? ''})`;
      (below.get(parent) ?? below.set(parent, []).get(parent))?.push(text);
    }
    return String(below.get(undefined)?.sort());
  }

  /** A counting check, first for each requirement alone and then for all of them together. */
  #subtreeHasCapacity(root: Supplier, requirements: readonly Requirement[]): boolean {
    const eligibleFor = (some: readonly Requirement[]): Supplier[] =>
      this.suppliers.filter(
        (supplier) =>
          isAncestorOrSelf(root.provider, supplier.provider) &&
          some.some((requirement) => this.canAssign(supplier, requirement)),
      );
    if (requirements.some((requirement) => eligibleFor([requirement]).length < unitsLeft([requirement]))) return false;
    if (requirements.length < 2) return true;
    return [...this.needs.totals.keys()].every((resourceClass) => {
      const consumers = requirements.filter(({ demand }) => amountOf(demand, resourceClass) > 0);
      const suppliers = eligibleFor(consumers);
      const lacksSuppliers = this.needs.definition.isolate && unitsLeft(consumers) > suppliers.length;
      return !lacksSuppliers && !lacksAmount(resourceClass, consumers, suppliers);
    });
  }

  #maxAllocatable({ provider, free, requirements }: Supplier, resourceClass: string, copy: number): number {
    let limit = maxAllocation(provider, resourceClass);
    for (const requirement of requirements)
      if (requirement.copy === copy) limit -= amountOf(requirement.demand, resourceClass);
    return Math.min(limit, free.get(resourceClass) ?? 0);
  }

  #allocate({ free }: Supplier, { demand }: Requirement, step: 1 | -1): void {
    for (const [resourceClass, amount] of demand.amounts) {
      free.set(resourceClass, (free.get(resourceClass) ?? 0) - amount * step);
    }
  }
}

export function requirementOf(demand: Demand, copy: number, units: number): Requirement {
  return { demand, copy, units, picked: [], rejected: new Set() };
}

export function picksIn({ demand, picked }: Requirement): Pick[] {
  return picked.map(({ provider }) => ({ demand, provider }));
}

export function unitsLeft(requirements: readonly Requirement[]): number {
  return sumOf(requirements, ({ units, picked }) => units - picked.length);
}

/** Whether the requirements still need more of the class than the suppliers have free in total. */
export function lacksAmount(
  name: string,
  requirements: readonly Requirement[],
  suppliers: readonly Supplier[],
): boolean {
  const wanted = sumOf(requirements, ({ demand, units, picked }) => (units - picked.length) * amountOf(demand, name));
  return wanted > sumOf(suppliers, ({ free }) => Math.max(0, free.get(name) ?? 0));
}
