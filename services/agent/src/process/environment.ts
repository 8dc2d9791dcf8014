import { stringifyJson } from '@berth/api';
import { type AllocatedGpu, allocatedHardware, discoverGpus, readText } from '@berth/compute-reporter';
import type { AssignedInstance } from '../driver/driver.ts';

/** The variables that tell a job what it is and what it has. `root` is where /proc and /sys are. */
export async function variablesOf({ label, peers }: AssignedInstance, root = ''): Promise<Record<string, string>> {
  const { host, workload, tenant, instance, claim, allocations } = label;
  const devices = await Promise.all(allocatedHardware(host, allocations).gpus.map((gpu) => deviceNameOf(gpu, root)));
  return {
    BERTH_PROVIDER: host,
    BERTH_WORKLOAD: workload,
    ...(tenant !== undefined && { BERTH_TENANT: tenant }),
    BERTH_INSTANCE: String(instance),
    BERTH_CLAIM: claim,
    BERTH_ALLOCATIONS: String(stringifyJson(allocations)),
    ...(peers && { BERTH_RANK: String(instance), BERTH_RANKS: String(peers.length), BERTH_PEERS: peers.join() }),
    // An empty list hides all GPUs from a job that has none.
    CUDA_VISIBLE_DEVICES: devices.join(),
    CUDA_DEVICE_ORDER: 'PCI_BUS_ID',
  };
}

/**
 * NVIDIA's UUID, which stays the same when another card fails. Other vendors' runtimes count their cards by address.
 */
async function deviceNameOf({ address, mig }: AllocatedGpu, root: string): Promise<string> {
  const information = await readText(`${root}/proc/driver/nvidia/gpus/${address}/information`);
  const uuid = /^GPU UUID:\s*(GPU-[\da-f-]+)$/m.exec(information)?.[1];
  if (uuid) return mig ? `MIG-${uuid}/${mig.join('/')}` : uuid;
  const all = await discoverGpus(`${root}/sys`);
  const [vendor] = all.find((gpu) => gpu.address === address)?.capabilities ?? [];
  if (vendor === undefined || mig) throw new Error(`the GPU at ${address} is not there`);
  return String(
    all.filter(({ capabilities }) => capabilities[0] === vendor).findIndex((gpu) => gpu.address === address),
  );
}
