import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import type { PlacementRecord, Problem, SearchResult, SearchTask } from './search/problem.ts';
import { now, partWayTo, raceDeadline } from './time/deadline.ts';

/** HiGHS treats its time limit as a hint, so the search aims to finish a little before the deadline. */
const SEARCH_SHARE = 0.92;
/** How long a late search may run before its thread is terminated. A new thread costs more than a short wait. */
const GRACE_MS = 500;
const MAX_WAITING_TASKS = 4;

/** build.js puts the worker next to the bundle. Running from source needs a TypeScript loader. */
const WORKER = new URL(import.meta.url.endsWith('.ts') ? 'worker-from-source.js' : 'solver-worker.js', import.meta.url);

/** Runs search/ in one worker thread, started on first use and reused. While idle, it lets the process exit. */
export class SearchThread {
  readonly #file: URL;
  #pool: Promise<Piscina> | undefined;

  constructor(file: URL = WORKER) {
    this.#file = file;
  }

  async warmUp(): Promise<void> {
    const pool = await this.#start();
    await rejectOnPoolError(pool, pool.run(undefined, { name: 'warmUp' }));
  }

  /** Resolves to the worker's best result when it finishes or the deadline passes. Rejects if the worker crashes. */
  async search(
    problem: Problem,
    start: readonly PlacementRecord[],
    deadline: number,
  ): Promise<SearchResult | undefined> {
    const pool = await this.#start();
    const { port1: results, port2: port } = new MessageChannel();
    const task: SearchTask = { problem, start, deadline: partWayTo(deadline, SEARCH_SHARE), port };
    const watchdog = AbortSignal.timeout(Math.ceil(Math.max(0, deadline - now())) + GRACE_MS);
    try {
      await raceDeadline(deadline, rejectOnPoolError(pool, pool.run(task, { transferList: [port], signal: watchdog })));
      return lastMessageOn(results);
    } finally {
      results.close();
    }
  }

  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await (await pool)?.destroy();
  }

  #start(): Promise<Piscina> {
    this.#pool ??= import('piscina').then(({ Piscina }) => {
      // Node 20 can abort the process if a thread is terminated while V8 optimizes its code in the background. The flag
      // affects only threads that start later.
      setFlagsFromString('--no-concurrent-recompilation');
      const filename = this.#file.href;
      const pool = new Piscina({ filename, minThreads: 1, maxThreads: 1, maxQueue: MAX_WAITING_TASKS, execArgv: [] });
      // Piscina replaces a thread that fails between tasks, but an unhandled 'error' event would end the process.
      return pool.on('error', () => undefined);
    });
    return this.#pool;
  }
}

/** If a thread fails before it takes a task, Piscina emits 'error' on the pool and leaves the task queued. */
async function rejectOnPoolError(pool: Piscina, task: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  const failure = once(pool, 'error', { signal: done.signal }).then(([error]) => Promise.reject(error));
  await Promise.race([task, failure]).finally(() => done.abort());
}

function lastMessageOn(port: MessagePort): SearchResult | undefined {
  let last: SearchResult | undefined;
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) last = next.message;
  return last;
}
