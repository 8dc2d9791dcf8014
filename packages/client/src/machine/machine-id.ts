import { createHmac } from 'node:crypto';
import { readdir, readFile, realpath } from 'node:fs/promises';

const ID_LENGTH = 32;
const ETHERNET = '1';
const PERMANENT_ADDRESS = '0';
/** Adapters that come and go, or whose addresses do: USB, as from a dock or a BMC, Wi-Fi, and SR-IOV functions. */
const TRANSIENT = /\/usb\d|\b(phy80211|physfn)\b/;

export interface MachineIdentity {
  /** Undefined if the system has nothing to derive one from. */
  readonly machineId: string | undefined;
  /** If false, no hardware is visible, and copies of one disk image have the same id. */
  readonly tellsClonesApart: boolean;
}

/**
 * Derives this machine's id from /etc/machine-id and the permanent address of its first Ethernet port. Every user can
 * read both, so a reporter and an agent agree whoever runs them. Only root can read the DMI product UUID, so it is
 * used only where no port is visible, as in a container.
 */
export async function localMachineIdentity(root = '/'): Promise<MachineIdentity> {
  const installation = await readText(`${root}/etc/machine-id`);
  const hardware = (await firstPortAddress(root)) ?? (await readText(`${root}/sys/class/dmi/id/product_uuid`));
  // machine-id(5) asks for a keyed hash, so that the id itself stays private.
  const digest = createHmac('sha256', installation).update(`berth ${hardware.toLowerCase()}`).digest('hex');
  return {
    machineId: installation || hardware ? digest.slice(0, ID_LENGTH) : undefined,
    tellsClonesApart: hardware !== '',
  };
}

/** Ports on the mainboard come first, and then the lowest bus address, so that a further card changes nothing. */
async function firstPortAddress(root: string): Promise<string | undefined> {
  const ports: Array<{ order: string; address: string }> = [];
  for (const name of await readNames(`${root}/sys/class/net`)) {
    const folder = `${root}/sys/class/net/${name}`;
    const deviceFiles = await readNames(`${folder}/device`);
    if (deviceFiles.length === 0 || (await readText(`${folder}/type`)) !== ETHERNET) continue;
    const device = await realpath(`${folder}/device`);
    const address = await permanentAddressIn(folder);
    if (!address || TRANSIENT.test([device, ...deviceFiles, ...(await readNames(folder))].join(' '))) continue;
    const isOnBoard = deviceFiles.includes('index') || deviceFiles.includes('acpi_index');
    ports.push({ order: `${isOnBoard ? 0 : 1} ${device} ${address}`, address });
  }
  return ports.sort((a, b) => (a.order < b.order ? -1 : 1))[0]?.address;
}

/** A bond gives its ports one address, and remembers their own. */
async function permanentAddressIn(folder: string): Promise<string> {
  const isPermanent = (await readText(`${folder}/addr_assign_type`)) === PERMANENT_ADDRESS;
  return readText(`${folder}/${isPermanent ? 'address' : 'bonding_slave/perm_hwaddr'}`);
}

/** What is missing or not readable counts as empty. */
async function readText(file: string): Promise<string> {
  return (await readFile(file, 'utf8').catch(() => '')).trim();
}

function readNames(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}
