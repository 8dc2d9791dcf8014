// The kube-scheduler baseline: its default profile, with the dataset's hosts as nodes and its shapes as pods. No
// kubelet runs, so a pod is done once it is bound. Kubernetes has nothing like the limits of the aggregates.
import { setTimeout as delay } from 'node:timers/promises';
import pMap from 'p-map';
import { Rng } from '../../../harness/rng.ts';
import type { Amounts, Machine, Shape, SyntheticDataset } from '../../datasets/synthetic.ts';
import { type KubernetesCluster, startKubernetesCluster } from './kubernetes-cluster.ts';

const PODS = '/api/v1/namespaces/default/pods';
/** With `resourceVersion=0`, the API server answers from an index in its memory. */
const UNBOUND_PODS = `${PODS}?fieldSelector=spec.nodeName%3D&resourceVersion=0`;
const CALLS_IN_FLIGHT = 64;
const POLL_MS = 100;
const TIMEOUT_MS = 120_000;
const SEED = 1;

export interface KubeScheduler {
  /** Creates pods of random shapes. Returns the pods a second, from the first creation until all are bound. */
  rate(pods: number): Promise<number>;
  stop(): Promise<void>;
}

/** The fleet starts empty, whatever instances the dataset has. */
export async function startKubeScheduler({ machines, shapes }: SyntheticDataset): Promise<KubeScheduler> {
  const cluster = await startKubernetesCluster();
  const create = (path: string, objects: readonly object[]): Promise<unknown> =>
    pMap(objects, (object) => cluster.call(path, object), { concurrency: CALLS_IN_FLIGHT });
  try {
    await create('/api/v1/nodes', machines.map(nodeOf));
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  const random = new Rng(SEED);
  let serial = 0;
  async function rate(count: number): Promise<number> {
    const pods = Array.from({ length: count }, () => podOf(`pod-${++serial}`, random.pick(shapes)));
    const start = performance.now();
    await create(PODS, pods);
    await untilAllBound(cluster);
    return (1000 * count) / (performance.now() - start);
  }
  return { rate, stop: cluster.stop };
}

/** A long list is costly for the API server, so the longer it was, the later it is asked for again. */
async function untilAllBound(cluster: KubernetesCluster): Promise<void> {
  for (const deadline = performance.now() + TIMEOUT_MS; ; ) {
    const { length } = (await cluster.call<{ items: unknown[] }>(UNBOUND_PODS)).items;
    if (length === 0) return;
    if (performance.now() > deadline) throw new Error(`kube-scheduler has left ${length} pods unbound`);
    await delay(Math.max(POLL_MS, length));
  }
}

function nodeOf({ name, inventory, capabilities, zone }: Machine): object {
  const capacity = { ...quantitiesOf(inventory), pods: '250' };
  const labels = { ...labelsOf(capabilities), 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': zone };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, status: { capacity, allocatable: capacity } };
}

function podOf(name: string, { resources, capabilities }: Shape): object {
  const containers = [{ name: 'main', image: 'never-pulled', resources: { requests: quantitiesOf(resources) } }];
  const spec = { containers, nodeSelector: labelsOf(capabilities?.require ?? []) };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec };
}

function quantitiesOf({ VCPU, MEMORY_MB, DISK_GB }: Amounts): Record<string, string> {
  return { cpu: String(VCPU), memory: `${MEMORY_MB}Mi`, 'ephemeral-storage': `${DISK_GB}Gi` };
}

function labelsOf(capabilities: readonly string[]): Record<string, string> {
  return Object.fromEntries(capabilities.map((capability) => [capability.replaceAll(':', '.'), 'true']));
}
