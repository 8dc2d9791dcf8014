import type { CellModel, ModelProvider } from './cell-model.ts';

/** The NUMA nodes of the provider's tree. One alone counts as none. */
export function numaNodesBeside(cell: CellModel, provider: ModelProvider): ModelProvider[] {
  const nodes = cell
    .treeOf(provider)
    .filter(({ ancestry, capabilities }) => ancestry.length > 1 && capabilities.includes('hw:numa:node'));
  return nodes.length > 1 ? nodes : [];
}

/** How many NUMA nodes beyond the first have one of these providers in them. */
export function furtherNodesUsed(cell: CellModel, host: ModelProvider, providers: readonly string[]): number {
  const used = numaNodesBeside(cell, host).filter(({ name }) =>
    providers.some((provider) => cell.node(provider)?.ancestry.includes(name)),
  );
  return Math.max(0, used.length - 1);
}

/** Every list of so many whole numbers from 0 that add up to the total. */
export function divisionsOf(total: number, length: number): number[][] {
  if (length <= 1) return length === 1 ? [[total]] : [];
  return [...Array(total + 1).keys()].flatMap((first) =>
    divisionsOf(total - first, length - 1).map((rest) => [first, ...rest]),
  );
}
