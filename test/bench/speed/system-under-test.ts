// The target of the load generator: either a cell of Berth's separate services, or the relay.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { recordOf } from '@berth/client';
import { formatLogTail, type SupervisedProcess, startUntilReady } from '../../../deploy/local/child-process.ts';
import { RunningCell } from '../../harness/running-cell.ts';
import type { Servers } from '../../integration/servers.ts';
import type { Machine, SyntheticDataset } from '../datasets/synthetic.ts';
import { LoadGenerator } from './load-generator.ts';

const MESSAGES_AT_ONCE = 5000;
const HEARTBEAT_SECONDS = 30;
/** A cell gets no heartbeats while another is being measured, and its hosts must stay up. */
const TTL_SECONDS = 3600;
const TICK_MS = 100;

export class SystemUnderTest {
  readonly cell: RunningCell;
  readonly generator: LoadGenerator;
  readonly dataset: SyntheticDataset;
  /** Sources of reports that are sent during a measurement, each at its own rate. */
  readonly backgroundReports: Array<{ perSecond: number; next: (count: number) => unknown; sent: number }> = [];
  #hasView = false;

  constructor(servers: Servers, dataset: SyntheticDataset) {
    this.cell = new RunningCell(servers);
    this.generator = new LoadGenerator(this.cell.log, dataset);
    this.dataset = dataset;
  }

  async startRelay({ kafkaBrokers }: Servers): Promise<this> {
    await this.cell.log.connect();
    const start = (role: string): Promise<SupervisedProcess> =>
      startUntilReady({
        name: `the relay's ${role}`,
        command: [process.execPath, join(import.meta.dirname, 'relay.js'), role, kafkaBrokers.join(), this.cell.name],
        isReadyLine: (line) => line === 'ready',
      });
    this.cell.services.push(...(await Promise.all(['scheduler', 'placement-state'].map(start))));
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
    await this.load(instances, ({ name, host, shape }) => ({
      type: 'workload.adopt',
      workload: name,
      preemptible: true,
      ...shape,
      placements: [{ instance: 0, host, allocations: { [host]: shape.resources } }],
    }));
    await this.cell.untilViewIsFresh();
    this.#hasView = true;
    const next = (count: number): unknown => ({
      type: 'provider.heartbeat',
      provider: machines[count % machines.length]?.name,
      load: { cpu: 0.5 + (count % 7) / 200, memory: 0.6 },
    });
    this.backgroundReports.push({ perSecond: machines.length / HEARTBEAT_SECONDS, next, sent: 0 });
    return this;
  }

  async load<Item>(items: readonly Item[], messageOf: (item: Item) => unknown, status = 'applied'): Promise<void> {
    for (let start = 0; start < items.length; start += MESSAGES_AT_ONCE) {
      const results = await this.cell.sendTogether(items.slice(start, start + MESSAGES_AT_ONCE).map(messageOf));
      const unexpected = results.find((result) => result.status !== status);
      if (unexpected) throw new Error(`expected ${status}, but got ${JSON.stringify(unexpected)}`);
    }
  }

  /** Measures requests per second. For Berth, the time runs until the view shows the last request. */
  rate(requests: number): Promise<number> {
    return this.#withBackgroundReports(async () => {
      const start = performance.now();
      await this.generator.runClosedLoop(requests);
      while (this.#hasView && !(await this.#viewIsFresh())) await delay(5);
      return (1000 * requests) / (performance.now() - start);
    });
  }

  latencies(perSecond: number, seconds: number): Promise<number[]> {
    return this.#withBackgroundReports(() => this.generator.runOpenLoop(perSecond, seconds));
  }

  async stop(): Promise<void> {
    await this.generator.stop();
    await this.cell.stop();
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
      return await measure();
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
