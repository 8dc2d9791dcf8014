import { sumOf } from '@berth/base';
import type { Demand } from '@berth/state';
import { type DemandState, lacksAmount, type ProviderAssignment, type ProviderState, unitsLeft } from './assignment.ts';
import { amountOf } from './demands.ts';

/** Proves by counting that the remaining demands can't fit, such as 17 devices out of 16. */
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

  /** `demandStates` are the unfinished ones, in search order. */
  isInfeasible(demandStates: readonly DemandState[]): boolean {
    const assignment = this.#assignment;
    const isolated = demandStates.filter(({ demand }) => assignment.isolates(demand));
    const among = (demands: Set<Demand> | undefined, all: readonly DemandState[]): DemandState[] =>
      all.filter(({ demand }) => demands?.has(demand));
    const firstOfEach = demandStates.slice(0, assignment.needs.demands.length);
    return (
      [...assignment.needs.totals.keys()].some((name) => lacksAmount(name, demandStates, assignment.suppliers)) ||
      this.#lacksDistinctSuppliers(isolated) ||
      firstOfEach.some(
        (demandState) =>
          assignment.suppliers.filter((supplier) => assignment.canAssign(supplier, demandState)).length <
            unitsLeft([demandState]) ||
          this.#lacksSlots(demandState.demand, among(this.#larger.get(demandState.demand), demandStates)) ||
          this.#lacksDistinctSuppliers(among(this.#narrower.get(demandState.demand), isolated)),
      )
    );
  }

  /** Each of these needs at least the amounts of the given demand, and takes at most one unit from any provider. */
  #lacksSlots({ index, amounts }: Demand, demandStates: readonly DemandState[]): boolean {
    const slotsIn = ({ eligible, free }: ProviderState): number => {
      const fitting = amounts.map(([resourceClass, amount]) => Math.floor((free.get(resourceClass) ?? 0) / amount));
      return eligible[index] ? Math.max(0, Math.min(demandStates.length, ...fitting)) : 0;
    };
    return unitsLeft(demandStates) > sumOf(this.#assignment.suppliers, slotsIn);
  }

  /** Under `isolate`, each unit of an instance's parts needs its own provider. */
  #lacksDistinctSuppliers(isolated: readonly DemandState[]): boolean {
    const demandStates = isolated.filter(({ instance }) => instance === isolated[0]?.instance);
    const usable = this.#assignment.suppliers.filter((supplier) =>
      demandStates.some((demandState) => this.#assignment.canAssign(supplier, demandState)),
    );
    return unitsLeft(demandStates) > usable.length;
  }
}
