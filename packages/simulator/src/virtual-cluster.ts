import { hash } from 'node:crypto';
import { type ProviderDocument, type Result, startReports, type WorkloadDocument } from '@berth/api';
import { type Context, runUntilFirstExit, VirtualClock } from '@berth/base';
import { LogClient } from '@berth/client';
import type { Plugins } from '@berth/engine';
import { PlacementState, type PlacementStateOptions } from '@berth/placement-state';
import { Scheduler, type SchedulerOptions } from '@berth/scheduler';
import type { SolverReport } from '@berth/solver';
import { restoreSnapshot, type Snapshot, takeSnapshot } from '@berth/state/backup';
import { MemoryLog, MemoryView } from '@berth/transport';
import { type Logger, pino } from 'pino';
import { readAllProviders, readAllWorkloads } from './cell-state.ts';
import type { ScenarioDriver } from './scenario.ts';

/** The services set timers for their own deadlines, so a long idle interval only makes a long `advance` cheap. */
const IDLE_MS = 24 * 60 * 60 * 1000;
const MAX_STEPS_TO_FINISH = 10_000;
const SILENT = pino({ level: 'silent' });

const SERVICES = { 'placement-state': PlacementState, scheduler: Scheduler };

export type VirtualService = keyof typeof SERVICES;

export interface VirtualClusterOptions {
  readonly seed?: number;
  /** The state to start with, at its time. */
  readonly from?: Snapshot;
  /** The default logger is silent. */
  readonly logger?: Logger;
  readonly plugins?: Plugins;
  readonly snapshotAfterRecords?: number;
  readonly onSolved?: (report: SolverReport) => void;
}

/** Starts a cluster and waits until it is ready for messages. The caller must stop it. */
export async function startVirtualCluster(options: VirtualClusterOptions = {}): Promise<VirtualCluster> {
  const { from, ...others } = options;
  const clock = new VirtualClock(from?.commit.time);
  const log = new MemoryLog({ clock });
  if (from) {
    const context = { clock, random: seededRandom(0), logger: SILENT, signal: new AbortController().signal };
    await runUntilDone(restoreSnapshot(from, log, context), clock);
  }
  const cluster = new VirtualCluster(others, clock, log);
  await cluster.advance(0);
  return cluster;
}

/** Runs `work` on a new cluster, and stops that. */
export async function withVirtualCluster<Result>(
  options: VirtualClusterOptions,
  work: (cluster: VirtualCluster) => Promise<Result>,
): Promise<Result> {
  const cluster = await startVirtualCluster(options);
  try {
    return await work(cluster);
  } finally {
    await cluster.stop();
  }
}

/**
 * The real placement-state and scheduler in one process, on a virtual clock. Each method returns once the services are
 * idle, and rejects if one of them has failed.
 */
export class VirtualCluster implements ScenarioDriver {
  readonly clock: VirtualClock;
  readonly log: MemoryLog;
  readonly view = new MemoryView();
  /** The context for running more services on the same clock. Its signal aborts when the cluster stops. */
  readonly context: Context;
  readonly #stop = new AbortController();
  readonly #serviceOptions: PlacementStateOptions & SchedulerOptions;
  readonly #client: LogClient;
  readonly #running = new Map<VirtualService | 'client', { stop: AbortController; ended: Promise<void> }>();
  readonly #notifications: Result[] = [];
  #failure: { readonly error: unknown } | undefined;
  #lastId = 0;

  constructor(
    { seed = 1, logger = SILENT, ...serviceOptions }: VirtualClusterOptions,
    clock: VirtualClock,
    log: MemoryLog,
  ) {
    [this.clock, this.log] = [clock, log];
    this.context = { clock: this.clock, random: seededRandom(seed), logger, signal: this.#stop.signal };
    this.#serviceOptions = { log: this.log, view: this.view, idleMs: IDLE_MS, ...serviceOptions };
    const newId = (): string => `step-${++this.#lastId}`;
    const onOtherResult = (result: Result): void => void this.#notifications.push(result);
    this.#client = new LogClient({ ...this.#serviceOptions, newId, onOtherResult }, this.context);
    this.#launch('placement-state');
    this.#launch('scheduler');
    this.#running.set('client', { stop: this.#stop, ended: this.#supervise(this.#client.run(), this.#stop.signal) });
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const message of messages) yield await this.sendOne(message);
  }

  async sendOne(message: unknown): Promise<Result> {
    return (await this.sendTogether([message]))[0] as Result;
  }

  sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    return this.#runUntilDone(this.#client.sendTogether(messages));
  }

  workloads(): Promise<WorkloadDocument[]> {
    return this.#runUntilDone(readAllWorkloads(this.view));
  }

  providers(): Promise<ProviderDocument[]> {
    return this.#runUntilDone(readAllProviders(this.view));
  }

  snapshot(): Promise<Snapshot> {
    return this.#runUntilDone(takeSnapshot(this.log, this.#stop.signal));
  }

  /** Acts as the agents until every instance runs: a start may let others be placed or moved. Returns the workloads. */
  async startAll(): Promise<WorkloadDocument[]> {
    for (let previous = ''; ; ) {
      const workloads = await this.workloads();
      const reports = startReports(workloads);
      if (reports.length === 0 || JSON.stringify(reports) === previous) return workloads;
      previous = JSON.stringify(reports);
      await this.sendTogether(reports);
    }
  }

  async advance(seconds: number): Promise<void> {
    await this.clock.advance(seconds * 1000);
    this.#throwIfFailed();
  }

  takeNotifications(): Result[] {
    return this.#notifications.splice(0);
  }

  /** Replaces a service with a new one, which recovers its state from the log. */
  async restart(service: VirtualService, downSeconds = 0): Promise<void> {
    const run = this.#running.get(service);
    run?.stop.abort();
    await this.#runUntilDone(Promise.resolve(run?.ended));
    await this.advance(downSeconds);
    this.#launch(service);
    await this.advance(0);
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    const ended = Promise.all([...this.#running.values()].map((run) => run.ended));
    await this.#runUntilDone(ended.then(() => this.log.close()));
  }

  #launch(name: VirtualService): void {
    const stop = new AbortController();
    this.#stop.signal.addEventListener('abort', () => stop.abort(), { signal: stop.signal });
    const running = runUntilFirstExit({ ...this.context, signal: stop.signal }, [
      (context) => new SERVICES[name](this.#serviceOptions, context).run(),
    ]);
    this.#running.set(name, { stop, ended: this.#supervise(running, stop.signal) });
  }

  async #supervise(task: Promise<void>, stopped: AbortSignal): Promise<void> {
    try {
      await task;
      if (!stopped.aborted) throw new Error('a service of the virtual cluster ended by itself');
    } catch (error) {
      this.#failure ??= { error };
      this.#stop.abort();
    }
  }

  async #runUntilDone<T>(work: Promise<T>): Promise<T> {
    return runUntilDone(work, this.clock, () => this.#throwIfFailed());
  }

  #throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }
}

/** Waits for `work`, and advances the clock only if it can't finish otherwise. `check` may throw to end that. */
async function runUntilDone<T>(work: Promise<T>, clock: VirtualClock, check?: () => void): Promise<T> {
  let finished = false;
  void Promise.allSettled([work]).then(() => {
    finished = true;
  });
  await clock.settle();
  for (let steps = 0; ; steps++) {
    check?.();
    if (finished) return work;
    if (steps === MAX_STEPS_TO_FINISH || !(await clock.step())) throw new Error('the virtual cluster is stuck');
  }
}

const RANDOM_HEX_DIGITS = 12;

/** Returns a deterministic replacement for `Math.random`. */
export function seededRandom(seed: number): () => number {
  let calls = 0;
  return () =>
    Number.parseInt(hash('sha256', `${seed}:${calls++}`).slice(0, RANDOM_HEX_DIGITS), 16) / 16 ** RANDOM_HEX_DIGITS;
}
