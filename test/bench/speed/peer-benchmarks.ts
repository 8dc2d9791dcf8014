// Berth's end-to-end rate against other schedulers. They only boot, so Berth does too.
import type { Servers } from '../../integration/servers.ts';
import { generateDataset } from '../datasets/synthetic.ts';
import { HOSTS, ROUNDS } from './cell-benchmarks.ts';
import { startKubeScheduler } from './peers/kube-scheduler.ts';
import { KUBERNETES_VERSION } from './peers/kubernetes-cluster.ts';
import { startPlacement } from './peers/placement.ts';
import { alternate, atLeast, compared, median, type ReportRow } from './report.ts';
import { SystemUnderTest } from './system-under-test.ts';

/** The most nodes that Kubernetes supports. */
const KUBERNETES_HOSTS = 5000;
const PODS = 1000;

export async function* compareWithPlacement(servers: Servers): AsyncIterable<ReportRow> {
  const berth = new SystemUnderTest(servers, generateDataset({ hosts: HOSTS }));
  const placement = await startPlacement(berth.dataset);
  try {
    const rates = await bootRatesOf(berth, async () => 2000 / ((await placement.place()) + (await placement.place())));
    yield atLeast(5000, `Boots against Placement ${placement.version}`, ...rates, 'a second');
  } finally {
    await Promise.all([placement.stop(), berth.stop()]);
  }
}

export async function* compareWithKubeScheduler(servers: Servers): AsyncIterable<ReportRow> {
  const berth = new SystemUnderTest(servers, generateDataset({ hosts: KUBERNETES_HOSTS, utilization: 0 }));
  const kubernetes = await startKubeScheduler(berth.dataset);
  try {
    const rates = await bootRatesOf(berth, () => kubernetes.rate(PODS));
    yield compared(`Boots against kube-scheduler ${KUBERNETES_VERSION} on 5,000 hosts`, ...rates, 'a second');
  } finally {
    await Promise.all([kubernetes.stop(), berth.stop()]);
  }
}

async function bootRatesOf(berth: SystemUnderTest, theirs: () => Promise<number>): Promise<[number, number]> {
  await berth.startBerth();
  const variants = { ours: async () => (await berth.measureRound('boots')).rate, theirs };
  await alternate(1, variants);
  const rates = await alternate(ROUNDS, variants);
  return [median(rates.ours), median(rates.theirs)];
}
