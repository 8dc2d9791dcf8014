import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Topic, topicName } from '@berth/contracts';
import { onTestFailed, onTestFinished, vi } from 'vitest';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import { quoteLog, type TetheredProcess } from '../../../deploy/local/tethered-process.ts';
import { Outsider } from '../../../packages/log/src/kafka/outsider.fixture.ts';
import { PATIENCE, RunningCell, type ServiceName } from '../../integration/running-cell.ts';
import { type OwnServers, startServers } from './servers.ts';
import { FLEET, Traffic } from './traffic.ts';

const CELL = 'berth';
const SERVICES: readonly ServiceName[] = [
  'placement-state',
  'placement-state',
  'scheduler',
  'scheduler',
  'gateway',
  'compute-reporter',
];

/** Kafka compacts such a ledger within seconds, and drops its tombstones soon after. */
const EAGER_COMPACTION = {
  'cleanup.policy': 'compact',
  'max.message.bytes': '8388608',
  'segment.ms': '1000',
  'min.cleanable.dirty.ratio': '0.01',
  'delete.retention.ms': '10000',
};

export interface SiteOptions {
  readonly brokers?: number;
  readonly eagerCompaction?: boolean;
}

/** A cell on servers of its own, with a standby and two schedulers, under load. It lasts for one test. */
export async function startSite({ brokers = 1, eagerCompaction = false }: SiteOptions = {}): Promise<Site> {
  const servers = await startServers(brokers);
  const outsider = new Outsider(servers.brokers.map(({ address }) => address));
  if (eagerCompaction) await outsider.createTopic(topicName(CELL, 'ledger'), 1, EAGER_COMPACTION);
  const site = new Site(servers, outsider, await freePort());
  await site.start();
  return site;
}

export class Site {
  readonly servers: OwnServers;
  readonly redisUrl: string;
  readonly url: string;
  readonly cell: RunningCell;
  readonly outsider: Outsider;
  readonly traffic: Traffic;
  /** The services that no fault has killed. */
  readonly living = new Set<TetheredProcess>();
  /** The last words of each that ended although no fault killed it. */
  readonly deaths: string[] = [];
  readonly #flags: Partial<Record<ServiceName, string[]>>;
  readonly #fleetFile: string;

  constructor(servers: OwnServers, outsider: Outsider, gatewayPort: number) {
    const kafkaBrokers = servers.brokers.map(({ address }) => address);
    this.servers = servers;
    this.redisUrl = `redis://${servers.redis.address}`;
    this.url = `http://${LOOPBACK}:${gatewayPort}`;
    this.cell = new RunningCell({ kafkaBrokers, redisUrl: this.redisUrl }, CELL);
    this.outsider = outsider;
    this.traffic = new Traffic(this.cell, this.url);
    this.#fleetFile = join(servers.directory, 'fleet.json');
    this.#flags = {
      gateway: [`--port=${gatewayPort}`],
      'compute-reporter': ['--providers', this.#fleetFile, '--heartbeat-seconds=1'],
    };
    onTestFinished(() => {
      this.traffic.abandon();
      return this.cell.stop();
    });
    onTestFailed(() => {
      for (const { name, lines } of this.living) console.error(`${name}: ${quoteLog(lines)}`);
    });
  }

  topic(topic: Topic): string {
    return topicName(CELL, topic);
  }

  async start(): Promise<void> {
    await writeFile(this.#fleetFile, JSON.stringify(FLEET));
    await Promise.all(SERVICES.map((service) => this.launch(service)));
    this.traffic.start();
    await this.traffic.progress();
  }

  async launch(service: ServiceName): Promise<void> {
    const started = this.cell.launch(service, ...(this.#flags[service] ?? []));
    this.living.add(started);
    void started.exited.then(
      () => this.living.has(started) && this.deaths.push(`${service}: ${started.lines.at(-1)}`),
    );
    await started.ready;
  }

  /** Gives the function that starts a successor. */
  async kill(service: TetheredProcess): Promise<() => Promise<void>> {
    this.living.delete(service);
    await service.stop('SIGKILL');
    return () => this.launch(service.name as ServiceName);
  }

  /** Oldest first. */
  all(service: ServiceName): TetheredProcess[] {
    return [...this.living].filter(({ name }) => name === service);
  }

  /** Waits until there is one placement-state in each role. */
  writers(): Promise<Record<'active' | 'standby', TetheredProcess>> {
    const inRole = (role: string): TetheredProcess | undefined =>
      this.all('placement-state').find(
        ({ lines }) => lines.map(parseLogLine).findLast((entry) => entry.role)?.role === role,
      );
    return vi.waitUntil(() => {
      const [active, standby] = [inRole('active'), inRole('standby')];
      return active && standby && { active, standby };
    }, PATIENCE);
  }
}
