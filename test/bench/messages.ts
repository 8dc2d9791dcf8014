import type { Group, Host, Machine, Size } from './dataset.ts';

const RULES: Record<Group['strategy'], { policy: string; level: string }> = {
  affinity: { policy: 'affinity', level: 'rack' },
  'anti-affinity': { policy: 'anti-affinity', level: 'host' },
  fault_domain: { policy: 'partition', level: 'rack' },
};

/** A node that has its host's name is the host itself. Any other is a child. */
export function inventoryOf({ name, rack, nodes }: Host): unknown {
  const own = nodes.find((node) => node.name === name);
  const supply = own
    ? { inventory: resourcesOf(own) }
    : { children: nodes.map((node) => ({ provider: node.name, inventory: resourcesOf(node) })) };
  return { type: 'provider.inventory', provider: name, topology: { rack }, ...supply };
}

/** A part comes whole from one provider, which keeps a share's cores and memory on one NUMA node. */
export function bootOf({ name, cores, gigabytes, nodeCount, group }: Machine): unknown {
  const resources = resourcesOf({ cores: cores / nodeCount, gigabytes: gigabytes / nodeCount });
  return {
    type: 'boot',
    id: name,
    workload: name,
    parts: [{ resources, count: nodeCount }],
    groups: group && [{ name: group.name, ...RULES[group.strategy], partition: group.domain }],
  };
}

function resourcesOf({ cores, gigabytes }: Size): Record<string, number> {
  return { VCPU: cores, MEMORY_MB: gigabytes * 1024 };
}
