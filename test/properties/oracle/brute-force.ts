import { isDeepStrictEqual } from 'node:util';
import { type Allocations, canonicalJson, type Definition, type Proposal } from '@berth/contracts';
import type { Cell, Node } from './cell.ts';
import { matches, takesAnother } from './host-rules.ts';
import { allocationsFor, type Draw, hasRoom, isArranged, suits, unitsOf } from './supply-rules.ts';

/** One way to place one instance. */
export interface Way {
  readonly host: Node;
  readonly draws: readonly Draw[];
  readonly allocations: Allocations;
}

/** Listing the ways takes most of a property's time, and each case asks for them several times. */
let last: { cell: Cell; definition: Definition; ways: Way[] } | undefined;

/** Every way that would be open if the fleet were empty. */
export function waysWhenEmpty(cell: Cell, definition: Definition): Way[] {
  if (last?.cell !== cell || last.definition !== definition)
    last = { cell, definition, ways: listWays(cell, definition) };
  return last.ways;
}

function listWays(cell: Cell, definition: Definition): Way[] {
  return cell.hosts
    .filter((host) => matches(cell, host, definition))
    .flatMap((host) => {
      const reach = cell.reachOf(host);
      let assignments: Draw[][] = [[]];
      for (const unit of unitsOf(definition)) {
        const choices = reach.map((node) => ({ ...unit, node })).filter((draw) => suits(cell, draw));
        assignments = assignments.flatMap((draws) => choices.map((draw) => [...draws, draw]));
      }
      return assignments
        .filter((draws) => isArranged(draws, definition))
        .map((draws) => ({ host, draws, allocations: allocationsFor(draws) }))
        .filter(({ allocations }) => hasRoom(cell, allocations, true));
    });
}

export function waysNow(cell: Cell, definition: Definition): Way[] {
  return stillOpen(cell, waysWhenEmpty(cell, definition), definition);
}

/** The most instances, up to `count`, that fit together. */
export function mostThatFit(cell: Cell, definition: Definition, count: number): number {
  const extend = (ways: Way[], wanted: number): number => {
    const open = wanted > 0 ? stillOpen(cell, ways, definition) : [];
    let most = 0;
    for (const [index, way] of open.entries()) {
      if (most === wanted) break;
      settle(cell, way, definition);
      most = Math.max(most, 1 + extend(open.slice(index), wanted - 1));
      cell.residents.pop();
    }
    return most;
  };
  const distinct = new Map(
    waysWhenEmpty(cell, definition).map((way) => [canonicalJson([way.host.name, way.allocations]), way]),
  );
  return extend([...distinct.values()], count);
}

/** The way that a proposal describes, if it is open now. */
export function wayOf(cell: Cell, proposal: Proposal, definition: Definition): Way | undefined {
  const suppliers = proposal.suppliers ?? unitsOf(definition).map(() => proposal.host);
  return waysNow(cell, definition).find(
    ({ host, draws, allocations }) =>
      host.name === proposal.host &&
      draws.every(({ node }, index) => node.name === suppliers[index]) &&
      isDeepStrictEqual(allocations, proposal.allocations),
  );
}

/** Counts a new instance in the cell. */
export function settle(cell: Cell, { host, allocations }: Way, definition: Definition): void {
  const exclusive = host.root.baremetal !== undefined;
  cell.residents.push({ definition, host: host.name, allocations, starting: true, exclusive });
}

function stillOpen(cell: Cell, ways: readonly Way[], definition: Definition): Way[] {
  const hosts = [...new Set(ways.map(({ host }) => host))].filter((host) =>
    takesAnother(cell, host, definition),
  );
  return ways.filter(({ host, allocations }) => hosts.includes(host) && hasRoom(cell, allocations));
}
