import { sumOf } from '@berth/base';
import type { Demand } from '@berth/state';
import { lacksAmount, type ProviderAssignment, type Requirement, type Supplier, unitsLeft } from './assignment.ts';
import { amountOf } from './demands.ts';

/** Proves by counting that the remaining requirements can't fit, such as 17 devices out of 16. */
export class CountingPruner {
  readonly #assignment: ProviderAssignment;
  /** For each demand: the demands whose eligible suppliers are a subset of its own. */
  readonly #narrower = new Map<Demand, Set<Demand>>();
  /** For each demand: its narrower demands that ask for at least as much of every class. */
  readonly #larger = new Map<Demand, Set<Demand>>();

  constructor(assignment: ProviderAssignment) {
    this.#assignment = assignment;
    const { demands } = assignment.needs;
    for (const demand of demands) {
      const narrower = demands.filter(({ index }) =>
        assignment.suppliers.every(({ eligible }) => eligible[demand.index] || !eligible[index]),
      );
      const larger = narrower.filter((other) =>
        demand.amounts.every(([resourceClass, amount]) => amountOf(other, resourceClass) >= amount),
      );
      this.#narrower.set(demand, new Set(narrower));
      this.#larger.set(demand, new Set(larger));
    }
  }

  /** `requirements` are the unfinished ones, in search order. */
  isInfeasible(requirements: readonly Requirement[]): boolean {
    const assignment = this.#assignment;
    const isolated = requirements.filter(({ demand }) => assignment.isolates(demand));
    const among = (demands: Set<Demand> | undefined, all: readonly Requirement[]): Requirement[] =>
      all.filter(({ demand }) => demands?.has(demand));
    const firstOfEach = requirements.slice(0, assignment.needs.demands.length);
    return (
      [...assignment.needs.totals.keys()].some((name) => lacksAmount(name, requirements, assignment.suppliers)) ||
      this.#lacksDistinctSuppliers(isolated) ||
      firstOfEach.some(
        (requirement) =>
          assignment.suppliers.filter((supplier) => assignment.canAssign(supplier, requirement)).length <
            unitsLeft([requirement]) ||
          this.#lacksSlots(requirement.demand, among(this.#larger.get(requirement.demand), requirements)) ||
          this.#lacksDistinctSuppliers(among(this.#narrower.get(requirement.demand), isolated)),
      )
    );
  }

  /** Each of these requirements needs at least the demand's amounts, and takes at most one unit from any provider. */
  #lacksSlots({ index, amounts }: Demand, requirements: readonly Requirement[]): boolean {
    const slotsIn = ({ eligible, free }: Supplier): number => {
      const fitting = amounts.map(([resourceClass, amount]) => Math.floor((free.get(resourceClass) ?? 0) / amount));
      return eligible[index] ? Math.max(0, Math.min(requirements.length, ...fitting)) : 0;
    };
    return unitsLeft(requirements) > sumOf(this.#assignment.suppliers, slotsIn);
  }

  /** Under `isolate`, each unit of an instance's parts needs its own provider. */
  #lacksDistinctSuppliers(isolated: readonly Requirement[]): boolean {
    const requirements = isolated.filter(({ copy }) => copy === isolated[0]?.copy);
    const usable = this.#assignment.suppliers.filter((supplier) =>
      requirements.some((requirement) => this.#assignment.canAssign(supplier, requirement)),
    );
    return unitsLeft(requirements) > usable.length;
  }
}
