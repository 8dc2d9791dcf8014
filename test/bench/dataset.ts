import { join } from 'node:path';
import { z } from 'zod';
import { readRows, wholeNumber } from './csv.ts';

/** The data doesn't tie hosts to racks, so consecutive hosts are taken to share one. */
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
  /** Affinity: one rack. Anti-affinity: a host each. Fault domain: different domains never share a rack. */
  readonly strategy: 'affinity' | 'anti-affinity' | 'fault_domain';
  readonly domain?: string;
}

export interface Machine extends Size {
  readonly name: string;
  /** It takes an equal share from this many different NUMA nodes of one host. */
  readonly nodeCount: number;
  readonly group?: Group;
}

/** A fleet, and the virtual machines that are asked of it. None of them ever leaves. */
export interface Dataset {
  readonly hosts: readonly Host[];
  readonly machines: readonly Machine[];
}

const hostRow = z.object({ CPU1: wholeNumber, RAM1: wholeNumber, CPU2: wholeNumber, RAM2: wholeNumber });
const machineRow = z.object({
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
  const machines = await readRows(join(folder, `VM_data_${sequence}.csv`), machineRow);
  return { hosts: hosts.map(hostOf), machines: machines.map(machineOf) };
}

/** The same data with each host as one node, and no groups. */
export function flattened({ hosts, machines }: Dataset): Dataset {
  const sum = (nodes: readonly NumaNode[], key: keyof Size): number =>
    nodes.reduce((total, node) => total + node[key], 0);
  return {
    hosts: hosts.map(({ name, rack, nodes }) => ({
      name,
      rack,
      nodes: [{ name, cores: sum(nodes, 'cores'), gigabytes: sum(nodes, 'gigabytes') }],
    })),
    machines: machines.map(({ name, cores, gigabytes }) => ({ name, cores, gigabytes, nodeCount: 1 })),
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

function machineOf(row: z.output<typeof machineRow>, index: number): Machine {
  const { strategy, domain } = row;
  const machine = {
    name: `vm-${index}`,
    cores: row.flavor_vcpus,
    gigabytes: row.flavor_ram,
    nodeCount: row.numa,
  };
  if (strategy === '') return machine;
  // Each strategy numbers its groups from 0.
  const name = `${strategy}-${row.group}`;
  return { ...machine, group: strategy === 'fault_domain' ? { name, strategy, domain } : { name, strategy } };
}
