import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import type { Finding, Problem, SeatRecord, Task } from './model/problem.ts';
import { now, partWayTo, until } from './time.ts';

/** HiGHS treats its time limit as a hint, so the search aims to end a little before its answer is due. */
const SEARCH_SHARE = 0.92;
/** How long a late search may go on before its thread is ended. A new thread costs more than a short wait. */
const GRACE_MS = 500;
const MOST_WAITING_TASKS = 4;

/** build.js puts the worker beside the bundle. From the sources, it needs a loader for TypeScript. */
const WORKER = new URL(
  import.meta.url.endsWith('.ts') ? 'worker-from-source.js' : 'solver-worker.js',
  import.meta.url,
);

/** One worker thread, started on first use and kept. While idle, it doesn't keep the process alive. */
export class SearchThread {
  readonly #file: URL;
  #pool: Promise<Piscina> | undefined;

  constructor(file: URL = WORKER) {
    this.#file = file;
  }

  async warmUp(): Promise<void> {
    const pool = await this.#start();
    await unlessBroken(pool, pool.run(undefined, { name: 'warmUp' }));
  }

  /** The best that the worker has found when it ends or the deadline comes. Rejects if it crashes. */
  async search(
    problem: Problem,
    start: readonly SeatRecord[],
    deadline: number,
  ): Promise<Finding | undefined> {
    const pool = await this.#start();
    const { port1: findings, port2: port } = new MessageChannel();
    const task: Task = { problem, start, deadline: partWayTo(deadline, SEARCH_SHARE), port };
    const watchdog = AbortSignal.timeout(Math.ceil(Math.max(0, deadline - now())) + GRACE_MS);
    try {
      await until(deadline, unlessBroken(pool, pool.run(task, { transferList: [port], signal: watchdog })));
      return lastOn(findings);
    } finally {
      findings.close();
    }
  }

  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await (await pool)?.destroy();
  }

  #start(): Promise<Piscina> {
    this.#pool ??= import('piscina').then(({ Piscina }) => {
      // Node 20 can abort the process if a thread is ended while V8 optimises its code in the background.
      // This affects only the threads that start from now on.
      setFlagsFromString('--no-concurrent-recompilation');
      const filename = this.#file.href;
      const pool = new Piscina({
        filename,
        minThreads: 1,
        maxThreads: 1,
        maxQueue: MOST_WAITING_TASKS,
        execArgv: [],
      });
      // A thread that fails between tasks is replaced; unheard, the event would end the process.
      return pool.on('error', () => undefined);
    });
    return this.#pool;
  }
}

/** When a thread fails before it has taken a task, Piscina tells the pool and leaves the task in its queue. */
async function unlessBroken(pool: Piscina, task: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  const failure = once(pool, 'error', { signal: done.signal }).then(([error]) => Promise.reject(error));
  await Promise.race([task, failure]).finally(() => done.abort());
}

function lastOn(port: MessagePort): Finding | undefined {
  let last: Finding | undefined;
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) last = next.message;
  return last;
}
