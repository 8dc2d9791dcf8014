// A private etcd, kube-apiserver and kube-scheduler on loopback. Their files are deleted when they stop.
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { Pool } from 'undici';
import { formatLogTail, type SupervisedProcess, startProcess } from '../../../../deploy/local/child-process.ts';
import { cachedInstall } from '../../../../deploy/local/install-cache.ts';
import { freePort, LOOPBACK } from '../../../../deploy/local/loopback.ts';
import { installFromConda } from '../../../../deploy/local/programs.ts';
import { makeCertificate } from '../../../integration/certificates.ts';

export const KUBERNETES_VERSION = '1.34.3';
const ETCD_VERSION = '3.4.16';
/** By default kube-scheduler sends 50 requests a second, which would be all that is measured. */
const CLIENT_LIMITS = { qps: 5000, burst: 10_000 };
const READY_RETRIES = { retries: 300, minTimeout: 200, factor: 1 };

export interface KubernetesCluster {
  /** Gets a path of the API, or posts the body to it. */
  call<Answer>(path: string, body?: object): Promise<Answer>;
  stop(): Promise<void>;
}

export async function startKubernetesCluster(): Promise<KubernetesCluster> {
  const kubernetes = await install('kubernetes-server', KUBERNETES_VERSION);
  const etcd = await install('etcd', ETCD_VERSION);
  const directory = await mkdtemp(join(tmpdir(), 'berth-kubernetes-'));
  const servers: SupervisedProcess[] = [];
  let pool: Pool | undefined;
  function start(programs: string, name: string, flags: Record<string, string | number>): void {
    const command = [join(programs, name), ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
    servers.push(startProcess({ name, command, isReadyLine: () => true }));
  }
  async function write(name: string, text: string): Promise<string> {
    await writeFile(join(directory, name), text);
    return join(directory, name);
  }
  async function stop(): Promise<void> {
    await pool?.destroy();
    // Nothing is kept, and the API server's graceful stop waits a minute for open watches.
    await Promise.all(servers.map((server) => server.stop('SIGKILL')));
    await rm(directory, { recursive: true });
  }

  try {
    const [store, peer] = [`http://${LOOPBACK}:${await freePort()}`, `http://${LOOPBACK}:${await freePort()}`];
    const [port, token] = [await freePort(), randomUUID()];
    const url = `https://${LOOPBACK}:${port}`;
    const authority = await makeCertificate(directory, 'authority');
    const { cert, key } = await makeCertificate(directory, 'api', authority);
    start(etcd, 'etcd', {
      'data-dir': join(directory, 'etcd'),
      'listen-client-urls': store,
      'advertise-client-urls': store,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    start(kubernetes, 'kube-apiserver', {
      'etcd-servers': store,
      'bind-address': LOOPBACK,
      'advertise-address': LOOPBACK,
      'secure-port': port,
      'tls-cert-file': cert,
      'tls-private-key-file': key,
      'token-auth-file': await write('tokens.csv', `${token},bench,bench,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': url,
      'service-account-key-file': cert,
      'service-account-signing-key-file': key,
      'service-cluster-ip-range': '10.0.0.0/24',
      'endpoint-reconciler-type': 'none',
      // No controller runs that would make service accounts, or lift the taint of a new node.
      'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
    });
    pool = new Pool(url, { connect: { ca: await readFile(authority.cert) } });
    const call = callerOf(pool, token);
    await pRetry(() => call('/api/v1/namespaces/default'), READY_RETRIES);
    const kubeconfig = await write('kubeconfig', JSON.stringify(kubeconfigOf(url, authority.cert, token)));
    const config = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig, ...CLIENT_LIMITS },
      leaderElection: { leaderElect: false },
    };
    start(kubernetes, 'kube-scheduler', { config: await write('config', JSON.stringify(config)), 'secure-port': 0 });
    return { call, stop };
  } catch (cause) {
    const logs = servers.map(({ name, lines }) => `${name}: ${formatLogTail(lines)}`);
    await stop();
    throw new Error(['Kubernetes did not start', ...logs].join('\n'), { cause });
  }
}

/** Returns the folder of the package's programs. */
async function install(name: string, version: string): Promise<string> {
  const fill = (empty: string): Promise<void> => installFromConda(`${name}=${version}`, join(empty, 'conda'));
  return join(await cachedInstall(`${name}-${version}`, fill), 'conda', 'bin');
}

function callerOf(pool: Pool, token: string): KubernetesCluster['call'] {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return async (path, body) => {
    const response = await pool.request({ path, method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`Kubernetes answered ${response.statusCode} at ${path}: ${text}`);
    return JSON.parse(text);
  };
}

function kubeconfigOf(server: string, authority: string, token: string): object {
  const name = 'bench';
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority': authority } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
}
