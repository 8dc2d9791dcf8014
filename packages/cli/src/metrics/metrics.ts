import { getHeapStatistics } from 'node:v8';
import type { Service } from '@berth/runtime';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const LATENCY_BUCKETS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30];

type Readings = Iterable<readonly [label: string, value: number]> | undefined;

/** The metrics of one process. Whatever can be is read at the scrape, and so costs a request nothing. */
export class Metrics {
  readonly registry = new Registry();
  readonly #services = new Map<string, Service>();

  constructor() {
    this.gauges('ready', '1 while the service could do its job.', 'component', () =>
      [...this.#services].map(([name, { ready }]) => [name, Number(ready)]),
    );
    this.gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
    this.gauge('process_heap_bytes', 'The heap in use.', () => getHeapStatistics().used_heap_size);
    this.gauge('process_heap_limit_bytes', 'The most it may be.', () => getHeapStatistics().heap_size_limit);
    new Counter({
      ...this.#about('process_cpu_seconds_total', 'Processor time, of all threads.'),
      collect() {
        const { user, system } = process.cpuUsage();
        this.reset();
        this.inc((user + system) / 1e6);
      },
    });
  }

  get unready(): string[] {
    return [...this.#services].flatMap(([name, { ready }]) => (ready ? [] : [name]));
  }

  /** Adds the service to `berth_ready`, and gives it back. */
  watch<Watched extends Service>(name: string, service: Watched): Watched {
    this.#services.set(name, service);
    return service;
  }

  counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ ...this.#about(name, help), labelNames });
  }

  histogram<Label extends string>(
    name: string,
    help: string,
    { buckets = LATENCY_BUCKETS, labelNames = [] as Label[] } = {},
  ): Histogram<Label> {
    return new Histogram({ ...this.#about(name, help), buckets, labelNames });
  }

  /** It is left out while it reads undefined. */
  gauge(name: string, help: string, read: () => number | undefined): void {
    new Gauge({
      ...this.#about(name, help),
      collect() {
        const value = read();
        if (value === undefined) this.remove();
        else this.set(value);
      },
    });
  }

  /** It has just the labels of its last reading. */
  gauges(name: string, help: string, label: string, read: () => Readings | Promise<Readings>): void {
    new Gauge({
      ...this.#about(name, help),
      labelNames: [label],
      async collect() {
        const readings = await read();
        this.reset();
        for (const [key, value] of readings ?? []) this.set({ [label]: key }, value);
      },
    });
  }

  #about(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `berth_${name}`, help, registers: [this.registry] };
  }
}
