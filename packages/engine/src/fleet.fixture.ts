import {
  type Branch,
  branchesOf,
  type Definition,
  type FleetEntity,
  type ProviderEntity,
} from '@berth/contracts';
import { Fleet, needsOf } from '@berth/fleet';
import { Engine } from './engine.ts';

type Totals = Record<string, number>;

export function several<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

export function branch(provider: string, totals: Totals, more: Partial<Branch> = {}): Branch {
  const inventory = Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, { total }]));
  return { provider, inventory, ...more };
}

export function host(name: string, totals: Totals, more: Partial<ProviderEntity> = {}): FleetEntity[] {
  const root: ProviderEntity = { type: 'provider', ...branch(name, totals), ...more };
  const reported = branchesOf(root).map(
    ({ provider, capabilities = [] }): FleetEntity => ({
      type: 'capabilities',
      provider,
      source: 'agent',
      capabilities,
    }),
  );
  return [root, ...reported];
}

/** A pool, in an aggregate of its own name with the hosts that it serves. */
export function pool(name: string, totals: Totals, hosts: readonly string[]): FleetEntity[] {
  const members = [name, ...hosts].map(
    (provider): FleetEntity => ({ type: 'membership', aggregate: name, provider }),
  );
  return [...host(name, totals, { shared: true }), ...members];
}

export function fleetOf(...entities: FleetEntity[][]): Fleet {
  const fleet = new Fleet();
  for (const entity of entities.flat()) fleet.apply(entity, true);
  return fleet;
}

export function refusalOf(fleet: Fleet, definition: Definition, count = 1) {
  const decision = new Engine(fleet).place(needsOf(definition), count);
  return 'reason' in decision ? decision.reason : undefined;
}

export function outcomeOf(fleet: Fleet, definition: Definition, count = 1): string {
  return refusalOf(fleet, definition, count)?.code ?? 'placed';
}
