// Huawei Cloud's VM placement dataset: reading it, and converting it to Berth's messages.
import { join } from 'node:path';
import { z } from 'zod';
import { readRows, wholeNumber } from './csv.ts';

/** The data doesn't assign hosts to racks, so consecutive hosts are assumed to share one. */
const HOSTS_PER_RACK = 20;

export interface Size {
  readonly cores: number;
  readonly gigabytes: number;
}

export interface NumaNode extends Size {
  readonly name: string;
}

export interface Host {
  readonly name: string;
  readonly rack: string;
  readonly nodes: readonly NumaNode[];
}

export interface Group {
  readonly name: string;
  /** Affinity: one rack. Anti-affinity: one VM per host. Fault domain: different domains never share a rack. */
  readonly strategy: 'affinity' | 'anti-affinity' | 'fault_domain';
  readonly domain?: string;
}

export interface Vm extends Size {
  readonly name: string;
  /** The VM takes an equal share from this many different NUMA nodes of one host. */
  readonly nodeCount: number;
  readonly group?: Group;
}

/** A fleet and the VMs requested from it. No VM is ever released. */
export interface Dataset {
  readonly hosts: readonly Host[];
  readonly vms: readonly Vm[];
}

const hostRow = z.object({ CPU1: wholeNumber, RAM1: wholeNumber, CPU2: wholeNumber, RAM2: wholeNumber });
const vmRow = z.object({
  flavor_vcpus: wholeNumber,
  flavor_ram: wholeNumber,
  numa: wholeNumber,
  strategy: z.enum(['', 'affinity', 'anti-affinity', 'fault_domain']),
  group: z.string(),
  domain: z.string(),
});

/** Reads the CSV form of Huawei Cloud's "Dataset for topology-aware VM placement". */
export async function readDataset(folder: string, sequence: string): Promise<Dataset> {
  const hosts = await readRows(join(folder, 'PM_res.csv'), hostRow);
  const vms = await readRows(join(folder, `VM_data_${sequence}.csv`), vmRow);
  return { hosts: hosts.map(hostOf), vms: vms.map(vmOf) };
}

/** The same data with each host as a single NUMA node, and without groups. */
export function flattened({ hosts, vms }: Dataset): Dataset {
  const sum = (nodes: readonly NumaNode[], key: keyof Size): number =>
    nodes.reduce((total, node) => total + node[key], 0);
  return {
    hosts: hosts.map(({ name, rack, nodes }) => ({
      name,
      rack,
      nodes: [{ name, cores: sum(nodes, 'cores'), gigabytes: sum(nodes, 'gigabytes') }],
    })),
    vms: vms.map(({ name, cores, gigabytes }) => ({ name, cores, gigabytes, nodeCount: 1 })),
  };
}

function hostOf(row: z.output<typeof hostRow>, index: number): Host {
  const name = `host-${String(index).padStart(4, '0')}`;
  return {
    name,
    rack: `rack-${Math.floor(index / HOSTS_PER_RACK)}`,
    nodes: [
      { name: `${name}/numa0`, cores: row.CPU1, gigabytes: row.RAM1 },
      { name: `${name}/numa1`, cores: row.CPU2, gigabytes: row.RAM2 },
    ],
  };
}

function vmOf(row: z.output<typeof vmRow>, index: number): Vm {
  const { strategy, domain } = row;
  const vm = {
    name: `vm-${index}`,
    cores: row.flavor_vcpus,
    gigabytes: row.flavor_ram,
    nodeCount: row.numa,
  };
  if (strategy === '') return vm;
  // Each strategy numbers its groups from 0.
  const name = `${strategy}-${row.group}`;
  return { ...vm, group: strategy === 'fault_domain' ? { name, strategy, domain } : { name, strategy } };
}

const RULES: Record<Group['strategy'], { policy: string; level: string }> = {
  affinity: { policy: 'affinity', level: 'rack' },
  'anti-affinity': { policy: 'anti-affinity', level: 'host' },
  fault_domain: { policy: 'partition', level: 'rack' },
};

/** A NUMA node with its host's name is the host itself. Any other node is a child provider. */
export function hostInventoryOf({ name, rack, nodes }: Host): unknown {
  const own = nodes.find((node) => node.name === name);
  const supply = own
    ? { inventory: resourcesOf(own) }
    : { children: nodes.map((node) => ({ provider: node.name, inventory: resourcesOf(node) })) };
  return { type: 'provider.inventory', provider: name, topology: { rack }, ...supply };
}

/** A part comes entirely from one provider, which keeps a share's cores and memory on one NUMA node. */
export function vmBootOf({ name, cores, gigabytes, nodeCount, group }: Vm): unknown {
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
