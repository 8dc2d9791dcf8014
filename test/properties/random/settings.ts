import type { FleetEntity, PolicySettings } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';
import { CAPABILITIES } from './providers.ts';

export const AGGREGATES = ['a1', 'a2', 'a3'];

export function randomAggregate(dice: Dice, aggregate: string): FleetEntity {
  const entries = [
    ['max_instances_per_host', dice.pick([0, 1, ' 2 ', '3', -1, 1.5, 'many'])],
    ['max_io_ops_per_host', dice.pick([1, '2', 3, ''])],
    ['cpu_allocation_ratio', dice.pick([0.5, '1.5', 2, 0, 'high'])],
    ['ram_allocation_ratio', dice.pick([0.75, 2])],
    ['disk_allocation_ratio', dice.pick([0.5, ' 2', -2])],
    ['filter_tenant_id', dice.pick(['acme', 'acme , beta'])],
    ['isolated', dice.pick([true, 'true', false])],
    // One aggregate only, as placement-state never lets a host into two zones.
    ...(aggregate === 'a1' ? [['availability_zone', dice.pick(['z1', 'z2'])]] : []),
  ];
  const metadata = Object.fromEntries(dice.some(entries, 0.12));
  return { type: 'aggregate', aggregate, metadata, capabilities: dice.some(CAPABILITIES, 0.1) };
}

export function randomPolicy(dice: Dice): FleetEntity {
  const settings: PolicySettings[] = [
    { limitCapacity: false },
    { maxInstancesPerHost: dice.between(1, 4) },
    { maxIoOpsPerHost: dice.between(2, 4) },
    { maxLoad: 0.5 },
    { allocationRatios: { VCPU: 2, GPU: 1.5, CUSTOM_GOLD: 3 } },
    { resourceWeights: { VCPU: dice.pick([0, 3]) } },
    { topologyLevels: dice.pick([['feed'], ['zone', 'rack']]) },
    { costs: { [dice.pick(['near', 'prefer', 'group', 'ioOps', 'load'])]: dice.pick([0, 0.5]) } },
  ];
  const strategy = dice.pick(['spread', 'pack']);
  return { type: 'policy', policy: Object.assign({ strategy }, ...dice.some(settings, 0.12)) };
}
