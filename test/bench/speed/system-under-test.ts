// The target of the load generator: either a cell of Berth's separate services, or the relay.
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { sumOf } from '@berth/base';
import { recordOf } from '@berth/client';
import pMap from 'p-map';
import { formatLogTail, type SupervisedProcess, startUntilReady } from '../../../deploy/local/child-process.ts';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { Rng } from '../../harness/rng.ts';
import { RunningCell } from '../../harness/running-cell.ts';
import type { Servers } from '../../integration/servers.ts';
import type { Machine, SyntheticDataset } from '../datasets/synthetic.ts';
import { pollAssignments } from './agents.ts';
import { LoadGenerator, type Mix } from './load-generator.ts';
import { PLAIN, type Traffic } from './traffic.ts';

const [MESSAGES_AT_ONCE, SENDS_IN_FLIGHT] = [2000, 4];
const AGENTS = 1000;
const HEARTBEAT_SECONDS = 30;
/** A cell gets no heartbeats while another is being measured, and its hosts must stay up. */
const TTL_SECONDS = 3600;
const TICK_MS = 100;

/** The boots must fit in what a fleet of 10,000 hosts has free. */
export const ROUND_REQUESTS = { mixed: 30_000, boots: 20_000 } as const;

export interface Round {
  readonly rate: number;
  /** The CPU time for each request, by process. */
  readonly microseconds: Readonly<Record<string, number>>;
}

export class SystemUnderTest {
  readonly cell: RunningCell;
  readonly generator: LoadGenerator;
  readonly dataset: SyntheticDataset;
  /** Sources of reports that are sent during a measurement, each at its own rate. */
  readonly backgroundReports: Array<{ perSecond: number; next: (count: number) => unknown; sent: number }> = [];
  /** The time that the dataset's instances took to adopt, until the view showed them. */
  adoptionSeconds = 0;
  readonly #traffic: Traffic;
  readonly #stopping = new AbortController();
  #agents: Promise<void> | undefined;
  #hasView = false;

  constructor(servers: Servers, dataset: SyntheticDataset, traffic = PLAIN) {
    this.cell = new RunningCell(servers);
    this.generator = new LoadGenerator(this.cell.log, dataset, traffic);
    this.dataset = dataset;
    this.#traffic = traffic;
  }

  async startRelay({ kafkaBrokers }: Servers): Promise<this> {
    await this.cell.log.connect();
    const relay = [process.execPath, '--import', 'ts-blank-space/register', join(import.meta.dirname, 'relay.ts')];
    const start = (role: string): Promise<SupervisedProcess> =>
      startUntilReady({
        name: role,
        command: [...relay, role, kafkaBrokers.join(), this.cell.name],
        isReadyLine: (line) => line === 'ready',
      });
    this.cell.services.push(...(await Promise.all(['placement-state', 'scheduler'].map(start))));
    if (this.#traffic !== PLAIN) this.#addHeartbeats();
    return this;
  }

  async startBerth(schedulers = 1): Promise<this> {
    const { machines, aggregates, instances } = this.dataset;
    await this.cell.start(schedulers);
    await this.load(machines, inventoryOf);
    await this.load(aggregates, ({ name, hosts, maxInstances, maxIoOps }) => ({
      type: 'aggregate.set',
      aggregate: name,
      providers: hosts,
      metadata: { max_instances_per_host: maxInstances, max_io_ops_per_host: maxIoOps },
    }));
    const start = performance.now();
    await this.load(instances, ({ name, host, shape }, index) => ({
      type: 'workload.adopt',
      workload: name,
      preemptible: true,
      ...shape,
      ...this.#traffic.fieldsOf(index),
      placements: [{ instance: 0, host, allocations: { [host]: shape.resources } }],
    }));
    await this.cell.untilViewIsFresh();
    this.adoptionSeconds = (performance.now() - start) / 1000;
    this.#hasView = true;
    this.#addHeartbeats();
    if (this.#traffic.hasAgents) await this.#startAgents();
    return this;
  }

  async load<Item>(
    items: readonly Item[],
    messageOf: (item: Item, index: number) => unknown,
    status = 'applied',
  ): Promise<void> {
    const starts = Array.from(
      { length: Math.ceil(items.length / MESSAGES_AT_ONCE) },
      (_, index) => index * MESSAGES_AT_ONCE,
    );
    const send = async (start: number): Promise<void> => {
      const messages = items.slice(start, start + MESSAGES_AT_ONCE).map((item, at) => messageOf(item, start + at));
      const unexpected = (await this.cell.sendTogether(messages)).find((result) => result.status !== status);
      if (unexpected) throw new Error(`expected ${status}, but got ${JSON.stringify(unexpected)}`);
    };
    await pMap(starts, send, { concurrency: SENDS_IN_FLIGHT });
  }

  /** The seconds of CPU time so far, by process. `servers` is the rest of the machine: mostly Kafka and Redis. */
  cpuSeconds(): Record<string, number> {
    const own: Record<string, number> = { caller: cpuSecondsOf(process.pid) };
    for (const { name, pid } of this.cell.services) own[name] = (own[name] ?? 0) + cpuSecondsOf(pid);
    const busy = sumOf(cpus(), ({ times }) => times.user + times.nice + times.sys + times.irq) / 1000;
    return { ...own, servers: busy - sumOf(Object.values(own), (seconds) => seconds) };
  }

  /** Measures requests per second. For Berth, the time runs until the view shows the last request. */
  rate(requests: number, mix: Mix = 'mixed'): Promise<number> {
    return this.#withBackgroundReports(async () => {
      const start = performance.now();
      await this.generator.runClosedLoop(requests, mix);
      while (this.#hasView && !(await this.#viewIsFresh())) await delay(5);
      return (1000 * requests) / (performance.now() - start);
    });
  }

  /** After a round of boots, as many workloads are released, so that every round starts with a fleet as full. */
  async measureRound(mix: keyof typeof ROUND_REQUESTS, requests: number = ROUND_REQUESTS[mix]): Promise<Round> {
    const before = this.cpuSeconds();
    const rate = await this.rate(requests, mix);
    const spent = Object.entries(this.cpuSeconds()).map(([name, now]) => [
      name,
      (1e6 * (now - before[name])) / requests,
    ]);
    if (mix === 'boots') await this.rate(requests, 'releases');
    return { rate, microseconds: Object.fromEntries(spent) };
  }

  latencies(perSecond: number, seconds: number): Promise<number[]> {
    return this.#withBackgroundReports(() => this.generator.runOpenLoop(perSecond, seconds));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.generator.stop();
    await this.cell.stop();
  }

  #addHeartbeats(): void {
    const { machines } = this.dataset;
    const random = new Rng(4);
    const next = (count: number): unknown => ({
      type: 'provider.heartbeat',
      provider: machines[count % machines.length]?.name,
      ...this.#traffic.heartbeatFields(random),
    });
    this.backgroundReports.push({ perSecond: machines.length / HEARTBEAT_SECONDS, next, sent: 0 });
  }

  async #startAgents(): Promise<void> {
    const port = await freePort();
    await this.cell.launch('gateway', '--port', String(port)).ready;
    const hosts = this.dataset.machines.slice(0, AGENTS).map(({ name }) => name);
    this.#agents = pollAssignments(`http://${LOOPBACK}:${port}`, hosts, this.#stopping.signal);
    // The next measurement reports the failure.
    this.#agents.catch(() => {});
  }

  async #viewIsFresh(): Promise<boolean> {
    const head = await this.cell.view.head();
    return head?.complete === true && head.sequence >= this.generator.sequence;
  }

  async #withBackgroundReports<Value>(measure: () => Promise<Value>): Promise<Value> {
    await this.cell.stopClient();
    const start = performance.now();
    const sentBefore = this.backgroundReports.map(({ sent }) => sent);
    const timer = setInterval(() => {
      const reports = this.backgroundReports.flatMap((source, index) => {
        const due = (sentBefore[index] ?? 0) + (source.perSecond * (performance.now() - start)) / 1000;
        return Array.from({ length: due - source.sent }, () => recordOf(source.next(source.sent++)));
      });
      if (reports.length > 0) void this.cell.log.append(reports);
    }, TICK_MS);
    try {
      const measuring = measure();
      await Promise.race([measuring, this.#agents ?? measuring]);
      return await measuring;
    } catch (cause) {
      const logs = this.cell.services.map(({ name, lines }) => `${name}: ${formatLogTail(lines)}`);
      throw new Error(['the measurement failed', ...logs].join('\n'), { cause });
    } finally {
      clearInterval(timer);
    }
  }
}

export function inventoryOf({ name, inventory, capabilities, zone }: Machine): object {
  return {
    type: 'provider.inventory',
    provider: name,
    inventory,
    capabilities,
    topology: { zone },
    ttlSeconds: TTL_SECONDS,
  };
}

/** The unit of CPU time in Linux's /proc/PID/stat. */
const TICKS_PER_SECOND = 100;

export function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  const [user, system] = fields.slice(11, 13).map(Number);
  return ((user ?? 0) + (system ?? 0)) / TICKS_PER_SECOND;
}

/** A process's resident memory: current (`VmRSS`) or peak (`VmHWM`). */
export function gigabytesOf(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const [, kibibytes] = readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`) ?? [];
  return (1024 * Number(kibibytes)) / 1e9;
}
