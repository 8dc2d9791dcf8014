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

export interface Gpu {
  /** The PCI address, which stays the same when another card is added or fails. */
  readonly address: string;
  /** -1 if the GPU belongs to no NUMA node. */
  readonly numaNode: number;
  readonly capabilities: readonly string[];
}

export async function discoverGpus(sysfs: string): Promise<Gpu[]> {
  const devices = `${sysfs}/bus/pci/devices`;
  const gpus: Gpu[] = [];
  for (const address of await readNames(devices)) {
    const gpu = await readGpu(address, `${devices}/${address}`);
    if (gpu) gpus.push(gpu);
  }
  return gpus;
}

async function readGpu(address: string, device: string): Promise<Gpu | undefined> {
  const readId = async (name: string): Promise<string> => (await readText(`${device}/${name}`)).replace('0x', '');
  const [vendorId, pciClass] = await Promise.all([readId('vendor'), readText(`${device}/class`)]);
  const vendor = VENDORS.get(vendorId);
  if (!vendor?.classes.some((prefix) => pciClass.startsWith(prefix))) return undefined;
  const model = `${vendorId}:${await readId('device')}`;
  // An SR-IOV virtual function is part of a card that is already counted.
  const isVirtualFunction = (await readNames(device)).includes('physfn');
  if (isVirtualFunction || CONSOLE_ADAPTERS.has(model)) return undefined;
  const numaNode = Number((await readText(`${device}/numa_node`)) || -1);
  return { address, numaNode, capabilities: [`gpu:vendor:${vendor.name}`, `gpu:device:${model}`] };
}
