import { type Context, systemClock } from '@berth/runtime';
import { type Level, type Logger, pino } from 'pino';
import pretty from 'pino-pretty';
import { tuneHeap } from './heap.ts';
import type { Settings } from './settings.ts';

/** The context of real time. SIGTERM or SIGINT asks for a clean stop. */
export function processContext(settings: Settings, defaultLevel: Level = 'info'): Context {
  const logger = createLogger(settings.get('logLevel') ?? defaultLevel);
  tuneHeap();
  const stop = new AbortController();
  // npm passes a terminal's Ctrl-C on to a process that has already had it, so a repeat must not kill.
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
  return { clock: systemClock, random: Math.random, logger, signal: stop.signal };
}

export function named(service: string, context: Context): Context {
  return { ...context, logger: context.logger.child({ name: service }) };
}

function createLogger(level: string): Logger {
  const { stderr } = process;
  return pino(
    { level },
    stderr.isTTY ? pretty({ destination: stderr, singleLine: true, ignore: 'pid,hostname' }) : stderr,
  );
}
