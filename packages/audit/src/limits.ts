// Capacities and per-host limits, derived from inventories, aggregate metadata and the policy.
import type { ProviderNode } from '@berth/api';
import type { ProviderEntity } from '@berth/state/formats';
import Big from 'big.js';
import type { Problem } from './finding.ts';
import { type ReplayedState, treeOf } from './replayed-state.ts';

const RATIO_KEYS = new Map([
  ['VCPU', 'cpu_allocation_ratio'],
  ['MEMORY_MB', 'ram_allocation_ratio'],
  ['DISK_GB', 'disk_allocation_ratio'],
]);
const LIMIT_KEYS = { maxInstancesPerHost: 'max_instances_per_host', maxIoOpsPerHost: 'max_io_ops_per_host' } as const;
const PLAIN_NUMBER = /^\+?[\d.]+(e[+-]?\d+)?$/i;

export function checkCapacity(provider: string, resourceClass: string, state: ReplayedState): Problem[] {
  const used = state.used(provider).get(resourceClass) ?? 0;
  const capacity = capacityOf(provider, resourceClass, state);
  if (used <= capacity) return [];
  return [{ rule: 'capacity', message: `${provider} has given out ${used} ${resourceClass} of ${capacity}` }];
}

export function checkInstanceLimit(host: string, state: ReplayedState): Problem[] {
  const { length } = state.occupants.of(host);
  const limit = limitOf(host, 'maxInstancesPerHost', state);
  if (length <= limit) return [];
  return [{ rule: 'instance-limit', message: `${host} has ${length} instances, and a limit of ${limit}` }];
}

export function checkIoLimit(host: string, state: ReplayedState): Problem[] {
  const arriving = state.occupants
    .of(host)
    .filter((instance) => instance.move?.host === host || instance.state === 'starting');
  const ioOps = arriving.length + (state.get('condition', host)?.ioOps ?? 0);
  const limit = limitOf(host, 'maxIoOpsPerHost', state);
  if (ioOps <= limit) return [];
  return [{ rule: 'io-limit', message: `${host} has ${ioOps} I/O operations, and a limit of ${limit}` }];
}

/** Checks the sum over a tree, because what is in use counts against a host whatever its parts are now called. */
export function checkTreeCapacity(root: ProviderEntity, resourceClass: string, state: ReplayedState): Problem[] {
  const nodes = treeOf(root).filter((node) => !isWhollyReserved(node, resourceClass));
  let [used, capacity] = [0, 0];
  for (const { provider } of nodes) {
    used += state.used(provider).get(resourceClass) ?? 0;
    capacity += capacityOf(provider, resourceClass, state);
  }
  if (used <= capacity) return [];
  const message = `${root.provider} and its children have given out ${used} ${resourceClass} of ${capacity}`;
  return [{ rule: 'capacity', message, wasOnceAllowed: true }];
}

function isWhollyReserved({ inventory }: ProviderNode, resourceClass: string): boolean {
  const { total = 0, reserved = 0 } = inventory?.[resourceClass] ?? {};
  return total > 0 && reserved === total;
}

/** Checks a host or pool against the instance limit, and its providers for an excess that the tree has no room for. */
export function checkOvercommit(root: ProviderEntity, state: ReplayedState): Problem[] {
  return [
    ...treeOf(root).flatMap((node) =>
      [...state.used(node.provider).keys()].flatMap((name) =>
        checkCapacity(node.provider, name, state).filter(
          () => isWhollyReserved(node, name) || checkTreeCapacity(root, name, state).length > 0,
        ),
      ),
    ),
    ...checkInstanceLimit(root.provider, state),
  ];
}

/** A provider's capacity for a resource class, whether or not the policy enforces it. */
export function capacityOf(provider: string, resourceClass: string, state: ReplayedState): number {
  const [root] = state.roots.of(provider);
  if (!root) return 0;
  if (root.baremetal !== undefined)
    return Number(provider === root.provider && resourceClass === bareMetalClass(root.baremetal));
  const inventory = treeOf(root).find((node) => node.provider === provider)?.inventory?.[resourceClass];
  if (!inventory) return 0;
  const ratios = metadataNumbers(RATIO_KEYS.get(resourceClass), [provider, root.provider], state);
  const ratio =
    lowest(ratios.filter((value) => value > 0)) ??
    inventory.allocationRatio ??
    state.get('policy')?.policy.allocationRatios?.[resourceClass] ??
    1;
  const capacity = new Big(inventory.total - (inventory.reserved ?? 0)).times(ratio).round(0, Big.roundDown);
  return Math.min(capacity.toNumber(), Number.MAX_SAFE_INTEGER);
}

export function isEnforced(provider: string, state: ReplayedState): boolean {
  const isBareMetal = state.get('provider', provider)?.baremetal !== undefined;
  return isBareMetal || state.get('policy')?.policy.limitCapacity !== false;
}

function limitOf(host: string, limit: keyof typeof LIMIT_KEYS, state: ReplayedState): number {
  return (
    lowest(metadataNumbers(LIMIT_KEYS[limit], [host], state).filter(Number.isInteger)) ??
    state.get('policy')?.policy[limit] ??
    Number.POSITIVE_INFINITY
  );
}

/** The host's domain at a level, as the names from the widest of `topologyLevels` down to that level. */
export function domainOf(host: string, level: string, state: ReplayedState): string | undefined {
  const levels = state.get('policy')?.policy.topologyLevels ?? ['rack', 'zone'];
  const own = domainNameOf(host, level, state);
  if (own === undefined || level === 'host' || !levels.includes(level)) return own;
  const names = levels.slice(levels.indexOf(level)).map((each) => domainNameOf(host, each, state) ?? '');
  const steps = names.map((name) => (name.includes('/') || name.includes('"') ? JSON.stringify(name) : name));
  return steps.reverse().join('/').replace(/^\/+/, '');
}

/** The last name of `domainOf`. An aggregate's `availability_zone` overrides the reported zone. */
export function domainNameOf(host: string, level: string, state: ReplayedState): string | undefined {
  if (level === 'host') return host;
  const zone = level === 'zone' ? metadataTexts('availability_zone', [host], state).find(Boolean) : undefined;
  return zone ?? reportedDomain(state.get('provider', host), level);
}

function reportedDomain(host: ProviderEntity | undefined, level: string): string | undefined {
  return host?.topology && Object.hasOwn(host.topology, level) ? host.topology[level] : undefined;
}

function bareMetalClass(kind: string): string {
  return `CUSTOM_${kind
    .toUpperCase()
    .split(/[^A-Z0-9]+/)
    .join('_')}`;
}

/** The values of one metadata key in all aggregates of these providers. */
function metadataTexts(key: string, providers: readonly string[], state: ReplayedState): string[] {
  return providers
    .flatMap((provider) => state.aggregates.of(provider))
    .flatMap((aggregate) => state.get('aggregate', aggregate)?.metadata[key] ?? [])
    .map((value) => String(value).trim());
}

function metadataNumbers(key: string | undefined, providers: readonly string[], state: ReplayedState): number[] {
  const texts = key === undefined ? [] : metadataTexts(key, providers, state);
  return texts
    .filter((text) => PLAIN_NUMBER.test(text))
    .map(Number)
    .filter(Number.isFinite);
}

function lowest(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[0];
}
