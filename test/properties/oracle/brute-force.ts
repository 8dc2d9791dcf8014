import { isDeepStrictEqual } from 'node:util';
import { type Allocations, canonicalJson, type Definition } from '@berth/api';
import type { Proposal } from '@berth/state';
import type { CellModel, ModelProvider } from './cell-model.ts';
import { acceptsAnother, matches } from './host-rules.ts';
import {
  type AssignedUnit,
  allocationsFor,
  canSupply,
  capacityCheck,
  isValidArrangement,
  sharedAmongNodes,
  unitsOf,
} from './provider-rules.ts';

/** One way to place one instance. */
export interface PlacementOption {
  readonly host: ModelProvider;
  readonly units: readonly AssignedUnit[];
  readonly allocations: Allocations;
}

/** Memoized, because listing the options takes most of a test's time and each case needs them several times. */
let last: { cell: CellModel; definition: Definition; options: PlacementOption[] } | undefined;

/** Every option that would be feasible if the fleet were empty. */
export function optionsWhenEmpty(cell: CellModel, definition: Definition): PlacementOption[] {
  if (last?.cell !== cell || last.definition !== definition)
    last = { cell, definition, options: listOptions(cell, definition) };
  return last.options;
}

function listOptions(cell: CellModel, definition: Definition): PlacementOption[] {
  const fits = capacityCheck(cell, true);
  return cell.hosts
    .filter((host) => matches(cell, host, definition))
    .flatMap((host) => {
      const providers = cell.reachableProviders(host);
      let assignments: AssignedUnit[][] = [[]];
      for (const unit of unitsOf(definition)) {
        const whole = providers.map((node) => ({ ...unit, node })).filter((assigned) => canSupply(cell, assigned));
        const choices = [...whole, ...sharedAmongNodes(cell, host, unit)];
        assignments = assignments.flatMap((units) => choices.map((assigned) => [...units, assigned]));
      }
      return assignments
        .filter((units) => isValidArrangement(units, definition))
        .map((units) => ({ host, units, allocations: allocationsFor(units) }))
        .filter(({ allocations }) => fits(allocations));
    });
}

export function feasibleOptions(cell: CellModel, definition: Definition): PlacementOption[] {
  return stillFeasible(cell, optionsWhenEmpty(cell, definition), definition);
}

/** The maximum number of instances, up to `count`, that fit together. */
export function maxThatFit(cell: CellModel, definition: Definition, count: number): number {
  const extend = (options: PlacementOption[], wanted: number): number => {
    const feasible = wanted > 0 ? stillFeasible(cell, options, definition) : [];
    let max = 0;
    for (const [index, option] of feasible.entries()) {
      if (max === wanted) break;
      addInstance(cell, option, definition);
      max = Math.max(max, 1 + extend(feasible.slice(index), wanted - 1));
      cell.occupants.pop();
    }
    return max;
  };
  const distinct = new Map(
    optionsWhenEmpty(cell, definition).map((option) => [canonicalJson([option.host.name, option.allocations]), option]),
  );
  return extend([...distinct.values()], count);
}

/** Whether one instance of each definition fits, all at once. */
export function allFit(cell: CellModel, [definition, ...rest]: readonly Definition[]): boolean {
  if (!definition) return true;
  return feasibleOptions(cell, definition).some((option) => {
    addInstance(cell, option, definition);
    const fits = allFit(cell, rest);
    cell.occupants.pop();
    return fits;
  });
}

/** The option that a proposal describes, if it is currently feasible. */
export function optionOf(cell: CellModel, proposal: Proposal, definition: Definition): PlacementOption | undefined {
  const suppliers = proposal.suppliers ?? unitsOf(definition).map(() => proposal.host);
  return feasibleOptions(cell, definition).find(
    ({ host, units, allocations }) =>
      host.name === proposal.host &&
      units.every(({ node }, index) => node.name === suppliers[index]) &&
      isDeepStrictEqual(allocations, proposal.allocations),
  );
}

export function addInstance(cell: CellModel, { host, allocations }: PlacementOption, definition: Definition): void {
  const exclusive = host.root.baremetal !== undefined;
  cell.occupants.push({ definition, host: host.name, allocations, starting: true, exclusive });
}

function stillFeasible(
  cell: CellModel,
  options: readonly PlacementOption[],
  definition: Definition,
): PlacementOption[] {
  const hosts = [...new Set(options.map(({ host }) => host))].filter((host) => acceptsAnother(cell, host, definition));
  const fits = capacityCheck(cell);
  return options.filter(({ host, allocations }) => hosts.includes(host) && fits(allocations));
}
