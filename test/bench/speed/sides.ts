// What a caller can be put in front of: a cell of Berth's separate services, or the relay.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { recordOf } from '@berth/client';
import { quoteLog, startUntilReady, type TetheredProcess } from '../../../deploy/local/tethered-process.ts';
import { RunningCell } from '../../integration/running-cell.ts';
import type { Servers } from '../../integration/servers.ts';
import { Caller } from './caller.ts';
import type { Machine, Work } from './work.ts';

const MESSAGES_AT_ONCE = 5000;
const HEARTBEAT_SECONDS = 30;
/** A cell falls silent while another is being measured, and its hosts must stay up. */
const TTL_SECONDS = 3600;
const TICK_MS = 100;

export class Side {
  readonly cell: RunningCell;
  readonly caller: Caller;
  readonly work: Work;
  /** Reports that go out while it is measured: each source gives the next, so many times a second. */
  readonly chatter: Array<{ perSecond: number; next: (count: number) => unknown; sent: number }> = [];
  #hasView = false;

  constructor(servers: Servers, work: Work) {
    this.cell = new RunningCell(servers);
    this.caller = new Caller(this.cell.log, work);
    this.work = work;
  }

  async startRelay({ kafkaBrokers }: Servers): Promise<this> {
    await this.cell.log.connect();
    const start = (role: string): Promise<TetheredProcess> =>
      startUntilReady({
        name: `the relay's ${role}`,
        command: [
          process.execPath,
          join(import.meta.dirname, 'relay.js'),
          role,
          kafkaBrokers.join(),
          this.cell.name,
        ],
        announcesReady: (line) => line === 'ready',
      });
    this.cell.services.push(...(await Promise.all(['scheduler', 'placement-state'].map(start))));
    return this;
  }

  async startBerth(schedulers = 1): Promise<this> {
    const { machines, aggregates, residents } = this.work;
    await this.cell.start(schedulers);
    await this.load(machines, inventoryOf);
    await this.load(aggregates, ({ name, hosts, maxInstances, maxIoOps }) => ({
      type: 'aggregate.set',
      aggregate: name,
      providers: hosts,
      metadata: { max_instances_per_host: maxInstances, max_io_ops_per_host: maxIoOps },
    }));
    await this.load(residents, ({ name, host, shape }) => ({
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
    this.chatter.push({ perSecond: machines.length / HEARTBEAT_SECONDS, next, sent: 0 });
    return this;
  }

  async load<Item>(
    items: readonly Item[],
    messageOf: (item: Item) => unknown,
    status = 'applied',
  ): Promise<void> {
    for (let start = 0; start < items.length; start += MESSAGES_AT_ONCE) {
      const results = await this.cell.sendTogether(
        items.slice(start, start + MESSAGES_AT_ONCE).map(messageOf),
      );
      const odd = results.find((result) => result.status !== status);
      if (odd) throw new Error(`expected ${status}, but got ${JSON.stringify(odd)}`);
    }
  }

  /** Requests a second. For Berth the time runs until the view shows the last of them. */
  rate(requests: number): Promise<number> {
    return this.#amidChatter(async () => {
      const start = performance.now();
      await this.caller.flood(requests);
      while (this.#hasView && !(await this.#viewIsFresh())) await delay(5);
      return (1000 * requests) / (performance.now() - start);
    });
  }

  latencies(perSecond: number, seconds: number): Promise<number[]> {
    return this.#amidChatter(() => this.caller.trickle(perSecond, seconds));
  }

  async stop(): Promise<void> {
    await this.caller.stop();
    await this.cell.stop();
  }

  async #viewIsFresh(): Promise<boolean> {
    const head = await this.cell.view.head();
    return head?.complete === true && head.sequence >= this.caller.sequence;
  }

  async #amidChatter<Value>(measure: () => Promise<Value>): Promise<Value> {
    await this.cell.stopCalling();
    const start = performance.now();
    const firsts = this.chatter.map(({ sent }) => sent);
    const timer = setInterval(() => {
      const reports = this.chatter.flatMap((source, index) => {
        const due = (firsts[index] ?? 0) + (source.perSecond * (performance.now() - start)) / 1000;
        return Array.from({ length: due - source.sent }, () => recordOf(source.next(source.sent++)));
      });
      if (reports.length > 0) void this.cell.log.append(reports);
    }, TICK_MS);
    try {
      return await measure();
    } catch (cause) {
      const logs = this.cell.services.map(({ name, lines }) => `${name}: ${quoteLog(lines)}`);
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
