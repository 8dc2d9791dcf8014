import { LogClient } from '@berth/client';
import type { ProviderDocument, Result, WorkloadDocument } from '@berth/contracts';
import { MemoryLog } from '@berth/log';
import { PlacementState } from '@berth/placement-state';
import type { Plugins } from '@berth/plugins';
import { type Context, runTogether } from '@berth/runtime';
import { Scheduler, type SchedulerOptions } from '@berth/scheduler';
import type { SolverReport } from '@berth/solver';
import { MemoryView } from '@berth/view';
import { type Logger, pino } from 'pino';
import type { Driver } from './scenario.ts';
import { seededRandom } from './seeded-random.ts';
import { readProviders, readWorkloads } from './view-lists.ts';
import { VirtualClock } from './virtual-clock.ts';

/** The services wake for their own deadlines, so a long sleep only makes a long advance cheap. */
const IDLE_MS = 24 * 60 * 60 * 1000;
const MOST_STEPS_TO_FINISH = 10_000;

const SERVICES = { 'placement-state': PlacementState, scheduler: Scheduler };

export type VirtualService = keyof typeof SERVICES;

interface Run {
  readonly stop: AbortController;
  readonly ended: Promise<void>;
}

export interface VirtualClusterOptions {
  readonly seed?: number;
  /** Silent by default. */
  readonly logger?: Logger;
  readonly plugins?: Plugins;
  readonly onSolved?: (report: SolverReport) => void;
}

/** Gives a cluster that is ready for messages. The caller stops it. */
export async function startVirtualCluster(options: VirtualClusterOptions = {}): Promise<VirtualCluster> {
  const cluster = new VirtualCluster(options);
  await cluster.advance(0);
  return cluster;
}

/** The real services in one process, on a virtual clock. Every call settles, and rejects once a service has failed. */
export class VirtualCluster implements Driver {
  readonly clock = new VirtualClock();
  readonly log = new MemoryLog({ clock: this.clock });
  readonly view = new MemoryView();
  /** For running more services on the same clock. Its signal aborts when the cluster stops. */
  readonly context: Context;
  readonly #stop = new AbortController();
  readonly #shared: SchedulerOptions;
  readonly #client: LogClient;
  readonly #runs = new Map<VirtualService | 'client', Run>();
  readonly #laterResults: Result[] = [];
  #failure: { readonly error: unknown } | undefined;
  #idsGiven = 0;

  constructor({ seed = 1, logger = pino({ level: 'silent' }), plugins, onSolved }: VirtualClusterOptions) {
    this.context = { clock: this.clock, random: seededRandom(seed), logger, signal: this.#stop.signal };
    this.#shared = { log: this.log, view: this.view, idleMs: IDLE_MS, plugins, onSolved };
    const newId = (): string => `step-${++this.#idsGiven}`;
    const onOtherResult = (result: Result): void => void this.#laterResults.push(result);
    this.#client = new LogClient({ ...this.#shared, newId, onOtherResult }, this.context);
    this.#launch('placement-state');
    this.#launch('scheduler');
    this.#runs.set('client', {
      stop: this.#stop,
      ended: this.#supervise(this.#client.run(), this.#stop.signal),
    });
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const message of messages) yield await this.sendOne(message);
  }

  async sendOne(message: unknown): Promise<Result> {
    return (await this.sendTogether([message]))[0] as Result;
  }

  sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    return this.#finish(this.#client.sendTogether(messages));
  }

  workloads(): Promise<WorkloadDocument[]> {
    return this.#finish(readWorkloads(this.view));
  }

  providers(): Promise<ProviderDocument[]> {
    return this.#finish(readProviders(this.view));
  }

  async advance(seconds: number): Promise<void> {
    await this.clock.advance(seconds * 1000);
    this.#throwIfFailed();
  }

  takeLaterResults(): Result[] {
    return this.#laterResults.splice(0);
  }

  /** Stops a service and starts a new one, which knows only what the log and the view tell it. */
  async restart(service: VirtualService, downSeconds = 0): Promise<void> {
    const run = this.#runs.get(service);
    run?.stop.abort();
    await this.#finish(Promise.resolve(run?.ended));
    await this.advance(downSeconds);
    this.#launch(service);
    await this.advance(0);
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    const ended = Promise.all([...this.#runs.values()].map((run) => run.ended));
    await this.#finish(ended.then(() => this.log.close()));
  }

  #launch(name: VirtualService): void {
    const stop = new AbortController();
    this.#stop.signal.addEventListener('abort', () => stop.abort(), { signal: stop.signal });
    const running = runTogether({ ...this.context, signal: stop.signal }, [
      (context) => new SERVICES[name](this.#shared, context).run(),
    ]);
    this.#runs.set(name, { stop, ended: this.#supervise(running, stop.signal) });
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

  /** Lets time pass only if the work can't finish without it. */
  async #finish<T>(work: Promise<T>): Promise<T> {
    let finished = false;
    void Promise.allSettled([work]).then(() => {
      finished = true;
    });
    await this.clock.settle();
    for (let steps = 0; !finished && !this.#failure; steps++) {
      if (steps === MOST_STEPS_TO_FINISH || !(await this.clock.step()))
        throw new Error('the virtual cluster is stuck');
    }
    this.#throwIfFailed();
    return work;
  }

  #throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }
}
