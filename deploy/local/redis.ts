import { mkdir } from 'node:fs/promises';
import { type SupervisedProcess, startUntilReady } from './child-process.ts';
import { freePort, LOOPBACK, type ServerOptions } from './loopback.ts';
import { obtainProgram } from './programs.ts';

export interface LocalRedis extends SupervisedProcess {
  readonly port: number;
  readonly url: string;
}

export interface RedisOptions extends ServerOptions {
  /** More arguments for redis-server. */
  readonly flags?: readonly string[];
}

/** Starts a Redis on loopback. It saves only on a SAVE command, and loads that dump at its next start. */
export async function startRedis({ directory, port: chosenPort, flags = [] }: RedisOptions): Promise<LocalRedis> {
  const program = await obtainProgram('redis-server');
  const port = chosenPort ?? (await freePort());
  await mkdir(directory, { recursive: true });
  const server = await startUntilReady({
    name: 'Redis',
    command: [program, '--bind', LOOPBACK, '--port', String(port), '--dir', directory, '--save', '', ...flags],
    isReadyLine: (line) => line.includes('Ready to accept connections'),
  });
  return { ...server, port, url: `redis://${LOOPBACK}:${port}` };
}
