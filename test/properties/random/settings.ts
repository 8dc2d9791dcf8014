import type { PolicySettings } from '@berth/api';
import type { FleetEntity } from '@berth/state';
import type { Rng } from '../../harness/rng.ts';
import { CAPABILITIES } from './providers.ts';

export const AGGREGATES = ['a1', 'a2', 'a3'];

export function randomAggregate(random: Rng, aggregate: string): FleetEntity {
  const entries = [
    ['max_instances_per_host', random.pick([0, 1, ' 2 ', '3', -1, 1.5, 'many'])],
    ['max_io_ops_per_host', random.pick([1, '2', 3, ''])],
    ['cpu_allocation_ratio', random.pick([0.5, '1.5', 2, 0, 'high'])],
    ['ram_allocation_ratio', random.pick([0.75, 2])],
    ['disk_allocation_ratio', random.pick([0.5, ' 2', -2])],
    ['filter_tenant_id', random.pick(['acme', 'acme , beta'])],
    ['isolated', random.pick([true, 'true', false])],
    // Only one aggregate sets a zone, because placement-state never allows a host in two zones.
    ...(aggregate === 'a1' ? [['availability_zone', random.pick(['z1', 'z2'])]] : []),
  ];
  const metadata = Object.fromEntries(random.subset(entries, 0.12));
  return { type: 'aggregate', aggregate, metadata, capabilities: random.subset(CAPABILITIES, 0.1) };
}

export function randomPolicy(random: Rng): FleetEntity {
  const settings: PolicySettings[] = [
    { limitCapacity: false },
    { maxInstancesPerHost: random.between(1, 4) },
    { maxIoOpsPerHost: random.between(2, 4) },
    { maxLoad: 0.5 },
    { allocationRatios: { VCPU: 2, GPU: 1.5, CUSTOM_GOLD: 3 } },
    { resourceWeights: { VCPU: random.pick([0, 3]) } },
    { topologyLevels: random.pick([['feed'], ['zone', 'rack']]) },
    { costs: { [random.pick(['near', 'prefer', 'group', 'ioOps', 'load'])]: random.pick([0, 0.5]) } },
  ];
  const strategy = random.pick(['spread', 'pack']);
  return { type: 'policy', policy: Object.assign({ strategy }, ...random.subset(settings, 0.12)) };
}
