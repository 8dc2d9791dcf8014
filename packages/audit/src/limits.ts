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
const GPU_MODEL = /^gpu:(model|device):/;
const PLAIN_NUMBER = /^\+?[\d.]+(e[+-]?\d+)?$/i;

export function checkCapacity(provider: string, resourceClass: string, state: ReplayedState): Problem[] {
  const used = state.used(provider).get(resourceClass) ?? 0;
  return checkAmount(provider, resourceClass, used, capacityOf(provider, resourceClass, state));
}

function checkAmount(provider: string, resourceClass: string, used: number, capacity: number): Problem[] {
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
  // Format 1 kept the count in the condition.
  const reported: { type: string; ioOps?: number } | undefined =
    state.get('load', host) ?? state.get('condition', host);
  const ioOps = arriving.length + (reported?.ioOps ?? 0);
  const limit = limitOf(host, 'maxIoOpsPerHost', state);
  if (ioOps <= limit) return [];
  return [{ rule: 'io-limit', message: `${host} has ${ioOps} I/O operations, and a limit of ${limit}` }];
}

/** Checks the sum over a tree, because what is in use counts against a host whatever its parts are now called. */
export function checkTreeCapacity(root: ProviderEntity, resourceClass: string, state: ReplayedState): Problem[] {
  let [used, capacity] = [0, 0];
  for (const node of treeOf(root)) {
    const amount = usedOfHardware(node.provider, resourceClass, root, state);
    const limit = capacityOf(node.provider, resourceClass, state);
    used += keepsItsExcess(node, resourceClass, state) ? Math.min(amount, limit) : amount;
    capacity += limit;
  }
  if (used <= capacity) return [];
  const message = `${root.provider} and its children have given out ${used} ${resourceClass} of ${capacity}`;
  return [{ rule: 'capacity', message, wasOnceAllowed: true }];
}

/** What is allocated of the hardware that the name now stands for, under this name or under former ones. */
function usedOfHardware(name: string, resourceClass: string, root: ProviderEntity, state: ReplayedState): number {
  const usedOn = (provider: string): number => state.used(provider).get(resourceClass) ?? 0;
  const former = root.formerProviders?.filter(({ classes }) => classes.includes(resourceClass)) ?? [];
  const inventory = former.length > 0 && treeOf(root).find(({ provider }) => provider === name)?.inventory;
  let used = former.some(({ provider }) => provider === name) ? 0 : usedOn(name);
  for (const { provider, classes, successors } of former) {
    const isComparable = inventory && classes.some((each) => Object.hasOwn(inventory, each));
    if (isComparable && successors.length === 1 && successors[0] === name) used += usedOn(provider);
  }
  return used;
}

/** No other provider can make up for a device that is wholly reserved, or for a GPU that names its model. */
function keepsItsExcess({ provider, inventory }: ProviderNode, resourceClass: string, state: ReplayedState): boolean {
  const { total = 0, reserved = 0 } = inventory?.[resourceClass] ?? {};
  const capabilities = state.get('capabilities', provider, 'agent')?.capabilities ?? [];
  const isGpuChild = resourceClass.includes('GPU') && !state.get('provider', provider);
  return (
    (total > 0 && reserved === total) || (isGpuChild && capabilities.some((capability) => GPU_MODEL.test(capability)))
  );
}

/** Checks a host or pool against the instance limit, and for lost hardware or an excess that it has no room for. */
export function checkOvercommit(root: ProviderEntity, state: ReplayedState): Problem[] {
  const nodes = treeOf(root);
  const classes = new Set(nodes.flatMap(({ provider }) => [...state.used(provider).keys()]));
  const problems = [...classes].flatMap((name) => {
    // The providers of a managed tree are never renamed hardware, so none makes up for another.
    const isTreeOverfull = root.managedBy !== undefined || checkTreeCapacity(root, name, state).length > 0;
    return nodes.flatMap((node) => {
      const { provider } = node;
      const former = root.formerProviders?.find((each) => each.provider === provider && each.classes.includes(name));
      if (former?.successors.length === 0 && state.used(provider).has(name))
        return checkAmount(provider, name, state.used(provider).get(name) ?? 0, 0);
      if (!isTreeOverfull && !keepsItsExcess(node, name, state)) return [];
      return checkAmount(
        provider,
        name,
        usedOfHardware(provider, name, root, state),
        capacityOf(provider, name, state),
      );
    });
  });
  // The limit is for Berth's own instances, although the others count towards it.
  const hasOwn = state.occupants.of(root.provider).some(({ workload }) => !state.isManaged(workload));
  return hasOwn ? [...problems, ...checkInstanceLimit(root.provider, state)] : problems;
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
  const usable = inventory.total - (inventory.reserved ?? 0);
  const decimal = new Big(usable).times(ratio).round(0, Big.roundDown).toNumber();
  // Another scheduler multiplies in binary floating point, where 3 × 0.3333333333333333 is 1.
  const binary = state.get('identity', provider) ? Math.floor(usable * ratio) : 0;
  return Math.min(Math.max(decimal, binary), Number.MAX_SAFE_INTEGER);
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
