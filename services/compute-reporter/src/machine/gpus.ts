import { dirname, join } from 'node:path';
import { discoverMigDevices } from './mig-devices.ts';
import { readNames, readText } from './sysfs.ts';

const DISPLAY_CLASS = '0x03';
const ACCELERATOR_CLASS = '0x12';

/** GPU vendors by PCI vendor id. The display adapters of BMCs and hypervisors come from other vendors. */
const VENDORS = new Map([
  ['10de', { name: 'nvidia', classes: [DISPLAY_CLASS] }],
  // Recent Instinct cards have the PCI class of a processing accelerator.
  ['1002', { name: 'amd', classes: [DISPLAY_CLASS, ACCELERATOR_CLASS] }],
  ['8086', { name: 'intel', classes: [DISPLAY_CLASS] }],
]);

/** The ATI ES1000 and Rage XL, which only drive the consoles of older servers. */
const CONSOLE_ADAPTERS = new Set(['1002:515e', '1002:4752']);

/** Where Intel's processors have their graphics. */
const INTEL_INTEGRATED_ADDRESS = '0000:00:02.0';
const AMD_PROCESSOR_VENDOR = '0x1022';

export interface Gpu {
  /** The PCI address, which stays the same when another card is added or fails. */
  readonly address: string;
  /** -1 if the GPU belongs to no NUMA node. */
  readonly numaNode: number;
  readonly capabilities: readonly string[];
  /** It is part of the processor, and has no memory of its own. */
  readonly isIntegrated: boolean;
  /** The names of its devices, if it is partitioned with MIG. */
  readonly migDevices: readonly string[] | undefined;
}

export async function discoverGpus(sysfs: string): Promise<Gpu[]> {
  const devices = `${sysfs}/bus/pci/devices`;
  const gpus: Gpu[] = [];
  for (const address of await readNames(devices)) {
    const gpu = await readGpu(address, `${devices}/${address}`, join(sysfs, '../proc'));
    if (gpu) gpus.push(gpu);
  }
  return gpus;
}

async function readGpu(address: string, device: string, procfs: string): Promise<Gpu | undefined> {
  const readId = async (name: string): Promise<string> => (await readText(`${device}/${name}`)).replace('0x', '');
  const [vendorId, pciClass] = await Promise.all([readId('vendor'), readText(`${device}/class`)]);
  const vendor = VENDORS.get(vendorId);
  if (!vendor?.classes.some((prefix) => pciClass.startsWith(prefix))) return undefined;
  const model = `${vendorId}:${await readId('device')}`;
  // An SR-IOV virtual function is part of a card that is already counted.
  const isVirtualFunction = (await readNames(device)).includes('physfn');
  if (isVirtualFunction || CONSOLE_ADAPTERS.has(model)) return undefined;
  const numaNode = Number((await readText(`${device}/numa_node`)) || -1);
  return {
    address,
    numaNode,
    capabilities: [`gpu:vendor:${vendor.name}`, `gpu:device:${model}`],
    isIntegrated: pciClass.startsWith(DISPLAY_CLASS) && (await isInProcessor(vendor.name, address, dirname(device))),
    migDevices: await discoverMigDevices(procfs, address),
  };
}

/** The graphics of an AMD processor share a PCI device with other functions of that processor. */
async function isInProcessor(vendor: string, address: string, devices: string): Promise<boolean> {
  if (vendor !== 'amd') return vendor === 'intel' && address === INTEL_INTEGRATED_ADDRESS;
  const functions = (await readNames(devices)).filter((other) => other.startsWith(address.slice(0, -1)));
  const vendors = await Promise.all(functions.map((other) => readText(`${devices}/${other}/vendor`)));
  return vendors.includes(AMD_PROCESSOR_VENDOR);
}
