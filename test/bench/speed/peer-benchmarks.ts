// Berth's end-to-end rate against other schedulers. They only boot, so Berth does too.
import type { Servers } from '../../integration/servers.ts';
import { generateDataset } from '../datasets/synthetic.ts';
import { servePlacementApi } from './berth-as-placement.ts';
import { HOSTS, ROUNDS } from './cell-benchmarks.ts';
import { startKubeScheduler } from './peers/kube-scheduler.ts';
import { KUBERNETES_VERSION } from './peers/kubernetes-cluster.ts';
import { startPlacement } from './peers/placement.ts';
import { clientOf, NOVA_LIMIT } from './peers/placement-requests.ts';
import { alternate, atLeast, compared, median, type ReportRow } from './report.ts';
import { SystemUnderTest } from './system-under-test.ts';

/** The most nodes that Kubernetes supports. */
const KUBERNETES_HOSTS = 5000;
const PODS = 1000;
/**
 * The boots of one round through Placement's API, for each limit on the candidates. The first round is a warm-up, and a
 * new broker takes about 2,000 transactions to reach its usual speed.
 */
const API_ROUNDS = [
  { limit: NOVA_LIMIT, ours: 2000, theirs: 12 },
  { limit: 10, ours: 200, theirs: 3 },
  { limit: undefined, ours: 24, theirs: 2 },
];

export async function* compareWithPlacement(servers: Servers): AsyncIterable<ReportRow> {
  const berth = new SystemUnderTest(servers, generateDataset({ hosts: HOSTS }));
  const placement = await startPlacement(berth.dataset);
  try {
    const boot = clientOf(placement.server, berth.dataset.shapes, NOVA_LIMIT);
    const rates = await bootRatesOf(berth, () => boot(2));
    yield atLeast(5000, `Boots against Placement ${placement.version}`, ...rates, 'a second');
  } finally {
    await Promise.all([placement.stop(), berth.stop()]);
  }
}

/** The same client makes the same calls to both: it gets the candidates, and claims one. */
export async function* compareThroughPlacementApi(servers: Servers): AsyncIterable<ReportRow> {
  const berth = new SystemUnderTest(servers, generateDataset({ hosts: HOSTS }));
  const placement = await startPlacement(berth.dataset);
  try {
    const api = await servePlacementApi(berth);
    for (const { limit, ours, theirs } of API_ROUNDS) {
      const { shapes } = berth.dataset;
      const [onBerth, onPlacement] = [clientOf(api, shapes, limit), clientOf(placement.server, shapes, limit)];
      const rates = await medianRatesOf({ ours: () => onBerth(ours), theirs: () => onPlacement(theirs) });
      const measure = `Candidates (${limit ? `limit=${limit}` : 'no limit'}) and a claim against Placement ${placement.version}`;
      yield limit === NOVA_LIMIT ? atLeast(50, measure, ...rates, 'a second') : compared(measure, ...rates, 'a second');
    }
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
  return medianRatesOf({ ours: async () => (await berth.measureRound('boots')).rate, theirs });
}

async function medianRatesOf(variants: Record<'ours' | 'theirs', () => Promise<number>>): Promise<[number, number]> {
  await alternate(1, variants);
  const rates = await alternate(ROUNDS, variants);
  return [median(rates.ours), median(rates.theirs)];
}
