import { getHeapStatistics } from 'node:v8';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Service } from '../runtime/context.ts';

const LATENCY_BUCKETS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30];
/** How often event-loop delay is sampled. The library's 10 ms would keep an idle process busy. */
const EVENT_LOOP_SAMPLE_MS = 100;

type LabelledValues = Iterable<readonly [labels: string | readonly string[], value: number]> | undefined;

/** The Prometheus metrics of one process. Gauges are computed during a scrape, so they add no cost to a request. */
export class Metrics {
  readonly registry = new Registry();
  readonly #services = new Map<string, Service>();

  constructor() {
    this.labelledGauge('ready', '1 while the service is ready.', 'component', () =>
      [...this.#services].map(([name, { ready }]) => [name, Number(ready)]),
    );
    this.gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
    this.gauge('process_heap_bytes', 'The heap in use.', () => getHeapStatistics().used_heap_size);
    this.gauge('process_heap_limit_bytes', 'The limit of the heap.', () => getHeapStatistics().heap_size_limit);
    new Counter({
      ...this.#configOf('process_cpu_seconds_total', 'CPU time of all threads.'),
      collect() {
        const { user, system } = process.cpuUsage();
        this.reset();
        this.inc((user + system) / 1e6);
      },
    });
  }

  /** Adds prom-client's default metrics under their standard names, such as garbage collection and event-loop delay. */
  collectNodeMetrics(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });
    // These gauges are named like counters, which `promtool check metrics` rejects. Each only sums another gauge.
    for (const kind of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`nodejs_active_${kind}_total`);
  }

  get unreadyServices(): string[] {
    return [...this.#services].flatMap(([name, { ready }]) => (ready ? [] : [name]));
  }

  /** False until a service is tracked. */
  get areAllReady(): boolean {
    return this.#services.size > 0 && this.unreadyServices.length === 0;
  }

  /** Adds the service to `berth_ready`, and returns it. */
  trackReadiness<Tracked extends Service>(name: string, service: Tracked): Tracked {
    this.#services.set(name, service);
    return service;
  }

  counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ ...this.#configOf(name, help), labelNames });
  }

  histogram<Label extends string>(
    name: string,
    help: string,
    { buckets = LATENCY_BUCKETS, labelNames = [] as Label[] } = {},
  ): Histogram<Label> {
    return new Histogram({ ...this.#configOf(name, help), buckets, labelNames });
  }

  /** Registers a gauge. It has no sample while `read` returns undefined. */
  gauge(name: string, help: string, read: () => number | Promise<number | undefined> | undefined): void {
    new Gauge({
      ...this.#configOf(name, help),
      async collect() {
        const value = await read();
        if (value === undefined) this.remove();
        else this.set(value);
      },
    });
  }

  /** Registers a gauge with one label or a list of them. Each scrape replaces all of its samples. */
  labelledGauge(
    name: string,
    help: string,
    labels: string | readonly string[],
    read: () => LabelledValues | Promise<LabelledValues>,
  ): void {
    new Gauge({
      ...this.#configOf(name, help),
      labelNames: [labels].flat(),
      async collect() {
        const values = await read();
        this.reset();
        for (const [key, value] of values ?? []) this.labels(...[key].flat()).set(value);
      },
    });
  }

  #configOf(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `berth_${name}`, help, registers: [this.registry] };
  }
}
