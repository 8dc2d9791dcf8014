import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemClock } from '@berth/base';
import { PlacementState, type PlacementStateOptions } from '@berth/placement-state';
import { Scheduler } from '@berth/scheduler';
import { pino } from 'pino';
import { onTestFailed, onTestFinished, vi } from 'vitest';
import { formatLogTail, type SupervisedProcess } from '../../deploy/local/child-process.ts';
import { startKafka } from '../../deploy/local/kafka.ts';
import type { ServerOptions } from '../../deploy/local/loopback.ts';
import { startRedis } from '../../deploy/local/redis.ts';
import { type LogEntry, parseLogLine } from '../../deploy/local/service-process.ts';
import { RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { type Servers, servers } from './servers.ts';

/**
 * Creates a cell with no services yet, which is stopped when the test ends. If the test fails, the services' logs are
 * printed.
 */
export function newCell(on: Servers = servers()): RunningCell {
  const cell = new RunningCell(on);
  onTestFinished(() => cell.stop());
  onTestFailed(() => {
    for (const { name, lines } of cell.services) console.error(`${name}: ${formatLogTail(lines)}`);
  });
  return cell;
}

/** Runs placement-state and a scheduler in the test's own process, which starts much sooner than two more would. */
export function serveInProcess({ log, view }: RunningCell, options: Partial<PlacementStateOptions> = {}) {
  const stop = new AbortController();
  const context = {
    clock: systemClock,
    random: Math.random,
    logger: pino({ level: 'warn' }),
    signal: stop.signal,
  };
  const services = [new PlacementState({ log, view, ...options }, context), new Scheduler({ log, view }, context)];
  const running = Promise.all(services.map((service) => service.run()));
  const stopServices = async () => {
    stop.abort();
    await running;
  };
  onTestFinished(stopServices);
  return stopServices;
}

export function logOf({ lines }: SupervisedProcess): LogEntry[] {
  return lines.map(parseLogLine);
}

/** Waits for a log entry that matches the predicate, or whose message starts with the text. */
export function logged(service: SupervisedProcess, wanted: string | ((entry: LogEntry) => boolean)) {
  const matches = typeof wanted === 'string' ? ({ msg }: LogEntry) => msg.startsWith(wanted) : wanted;
  return vi.waitUntil(() => logOf(service).find(matches), WAIT_OPTIONS);
}

/** Starts an empty Redis that the test may stop or flush. */
export const ownRedis = (port?: number) => forOneTest(startRedis, port);

export const ownKafka = (port?: number) => forOneTest(startKafka, port);

async function forOneTest<Server extends SupervisedProcess>(
  start: (options: ServerOptions) => Promise<Server>,
  port: number | undefined,
): Promise<Server> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-own-'));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  const server = await start({ directory, port });
  onTestFinished(async () => void (await server.stop('SIGKILL')));
  return server;
}
