import { setFlagsFromString } from 'node:v8';
import type { Context } from '@berth/base';
import type { FastifyRequest } from 'fastify';
import type { Piscina } from 'piscina';
import { HttpError } from '../http/http-error.ts';
import { type LimitSize, type Release, SharedLimit } from '../http/shared-limit.ts';
import { type BodyKind, type BodyOutcome, type BodyTask, type ParsedBody, parseBody } from './parse-body.ts';

const KB = 1024;
const MB = 1024 * KB;
const MAX_BODY_MB = 16;
/** An idle thread ends, which returns its memory. */
const THREAD_IDLE_MS = 30_000;
/** The worst body that is known fits. Without a limit, V8 would leave the garbage of many bodies uncollected. */
const THREAD_HEAP_MB = 768;

/** build.js puts the worker next to the bundle. */
const WORKER = new URL(import.meta.url.endsWith('.ts') ? 'worker-from-source.js' : 'body-worker.js', import.meta.url);

interface SizeClass extends LimitSize {
  readonly maxBytes: number;
  /** With none, a body is parsed on the main thread. */
  readonly threads: number;
}

/** Each class has its own limit and threads, so a body never waits for a much larger one. */
const SIZE_CLASSES: readonly SizeClass[] = [
  { what: 'POSTs in progress', maxBytes: 32 * KB, threads: 0, capacity: 20_000, guaranteed: 16 },
  { what: 'bodies over 32 KB', maxBytes: 2 * MB, threads: 2, capacity: 64, guaranteed: 1 },
  { what: 'bodies over 2 MB', maxBytes: MAX_BODY_MB * MB, threads: 1, capacity: 6, guaranteed: 0 },
];

interface Lane extends SizeClass {
  readonly limit: SharedLimit;
  pool?: Promise<Piscina>;
}

/** Receives and parses bodies in bounded memory, and without holding up other requests. */
export class BodyReader {
  readonly #lanes: readonly Lane[];

  constructor(context: Context) {
    this.#lanes = SIZE_CLASSES.map((size) => ({ ...size, limit: new SharedLimit(size, context) }));
  }

  /** The body counts against its limit until `work` has ended and the response is complete. */
  async use<Kind extends BodyKind, Value>(
    request: FastifyRequest,
    kind: Kind,
    work: (body: ParsedBody<Kind>) => Promise<Value>,
  ): Promise<Value> {
    const { principal, cancelled } = request;
    let lane: Lane | undefined;
    let release: Release | undefined;
    const makeRoom = async (bytes: number): Promise<void> => {
      if (lane && bytes <= lane.maxBytes) return;
      lane = this.#lanes.find(({ maxBytes }) => bytes <= maxBytes);
      if (!lane) throw new HttpError(413, 'too-large', `a body may have up to ${MAX_BODY_MB} MB`);
      const releaseSmaller = release;
      release = await lane.limit.takeInTurn(principal, cancelled);
      releaseSmaller?.();
    };
    try {
      const outcome = await receive(request, makeRoom).then((bytes) => parse(lane as Lane, { kind, bytes, principal }));
      if ('parsed' in outcome) return await work(outcome.parsed as ParsedBody<Kind>);
      throw new HttpError(outcome.refusal.status, outcome.refusal.code, outcome.refusal.message);
    } finally {
      void request.closed.then(release);
    }
  }

  async close(): Promise<void> {
    for (const { pool } of this.#lanes) await (await pool)?.destroy();
  }
}

/** While it waits for room it reads nothing, so the rest of the body stays with the sender. */
async function receive({ raw, headers }: FastifyRequest, makeRoom: (bytes: number) => Promise<void>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    await makeRoom(Number(headers['content-length'] ?? 0));
    for await (const chunk of raw.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      await makeRoom(bytes);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    // A caller that is still sending would miss the response if its connection were closed or left unread.
    raw.resume();
    throw raw.errored ? new HttpError(400, 'invalid', 'the body broke off') : error;
  }
}

async function parse(lane: Lane, task: BodyTask): Promise<BodyOutcome> {
  if (lane.threads === 0) return parseBody(task);
  lane.pool ??= startPool(lane.threads);
  return (await lane.pool).run(task).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new HttpError(413, 'too-large', `the body takes over ${THREAD_HEAP_MB} MB once it is parsed`);
  });
}

async function startPool(maxThreads: number): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  // Node 20 can abort the process if it ends a thread whose code V8 is optimizing in the background.
  setFlagsFromString('--no-concurrent-recompilation');
  const pool = new Piscina({
    filename: WORKER.href,
    name: 'parseBody',
    minThreads: 0,
    maxThreads,
    idleTimeout: THREAD_IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: THREAD_HEAP_MB },
    execArgv: [],
  });
  // The task of a thread that fails is rejected. An unhandled 'error' event would end the process.
  return pool.on('error', () => undefined);
}
