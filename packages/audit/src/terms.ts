import type { ProviderEntity } from '@berth/contracts';
import Big from 'big.js';
import { type Register, treeOf } from './register.ts';

const RATIO_KEYS = new Map([
  ['VCPU', 'cpu_allocation_ratio'],
  ['MEMORY_MB', 'ram_allocation_ratio'],
  ['DISK_GB', 'disk_allocation_ratio'],
]);
const LIMIT_KEYS = {
  maxInstancesPerHost: 'max_instances_per_host',
  maxIoOpsPerHost: 'max_io_ops_per_host',
} as const;
const PLAIN_NUMBER = /^\+?[\d.]+(e[+-]?\d+)?$/i;

/** How much of a class a provider has to give, whether or not the policy enforces it. */
export function capacityOf(provider: string, resourceClass: string, register: Register): number {
  const [root] = register.roots.of(provider);
  if (!root) return 0;
  if (root.baremetal !== undefined)
    return Number(provider === root.provider && resourceClass === classOfNode(root.baremetal));
  const stock = treeOf(root).find((branch) => branch.provider === provider)?.inventory?.[resourceClass];
  if (!stock) return 0;
  const ratios = numbersUnder(RATIO_KEYS.get(resourceClass), [provider, root.provider], register);
  const ratio =
    lowest(ratios.filter((value) => value > 0)) ??
    stock.allocationRatio ??
    register.get('policy')?.policy.allocationRatios?.[resourceClass] ??
    1;
  const capacity = new Big(stock.total - (stock.reserved ?? 0)).times(ratio).round(0, Big.roundDown);
  return Math.min(capacity.toNumber(), Number.MAX_SAFE_INTEGER);
}

export function isEnforced(provider: string, register: Register): boolean {
  const isNode = register.get('provider', provider)?.baremetal !== undefined;
  return isNode || register.get('policy')?.policy.limitCapacity !== false;
}

export function limitOf(host: string, limit: keyof typeof LIMIT_KEYS, register: Register): number {
  return (
    lowest(numbersUnder(LIMIT_KEYS[limit], [host], register).filter(Number.isInteger)) ??
    register.get('policy')?.policy[limit] ??
    Number.POSITIVE_INFINITY
  );
}

export function domainOf(host: string, level: string, register: Register): string | undefined {
  if (level === 'host') return host;
  const zone = level === 'zone' ? textsUnder('availability_zone', [host], register).find(Boolean) : undefined;
  return zone ?? reportedDomain(register.get('provider', host), level);
}

function reportedDomain(host: ProviderEntity | undefined, level: string): string | undefined {
  return host?.topology && Object.hasOwn(host.topology, level) ? host.topology[level] : undefined;
}

function classOfNode(kind: string): string {
  return `CUSTOM_${kind
    .toUpperCase()
    .split(/[^A-Z0-9]+/)
    .join('_')}`;
}

/** What the providers' aggregates have under a key of their metadata. */
function textsUnder(key: string, providers: readonly string[], register: Register): string[] {
  return providers
    .flatMap((provider) => register.aggregates.of(provider))
    .flatMap((aggregate) => register.get('aggregate', aggregate)?.metadata[key] ?? [])
    .map((value) => String(value).trim());
}

function numbersUnder(key: string | undefined, providers: readonly string[], register: Register): number[] {
  const texts = key === undefined ? [] : textsUnder(key, providers, register);
  return texts
    .filter((text) => PLAIN_NUMBER.test(text))
    .map(Number)
    .filter(Number.isFinite);
}

function lowest(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[0];
}
