// NVIDIA's driver lists a card's partitions in procfs, which needs no access to the card itself.
import { numberedFolders, readText } from './sysfs.ts';

/**
 * Names each MIG device of the card by the ids of its GPU instance and its compute instance. Returns undefined if the
 * card has no GPU instance.
 */
export async function discoverMigDevices(procfs: string, address: string): Promise<string[] | undefined> {
  const driver = `${procfs}/driver/nvidia`;
  const minor = /^Device Minor:\s*(\d+)/m.exec(await readText(`${driver}/gpus/${address}/information`))?.[1];
  const instances = minor ? await numberedFolders(`${driver}/capabilities/gpu${minor}/mig`, /^gi(\d+)$/) : [];
  if (instances.length === 0) return undefined;
  const devices: string[] = [];
  for (const { number, folder } of instances) {
    for (const compute of await numberedFolders(folder, /^ci(\d+)$/)) devices.push(`mig-${number}-${compute.number}`);
  }
  return devices;
}
