import { realpath } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { type Level, type Logger, pino } from 'pino';
import pretty from 'pino-pretty';
import { type Context, systemClock } from '../runtime/context.ts';
import { exitAfterUsage, runProgram } from './program.ts';
import { Settings } from './settings.ts';

const LARGE_HEAP_BYTES = 150e6;
const HEAP_CHECK_INTERVAL_MS = 500;

/** Runs a service if Node was started with the module at `moduleUrl`, and not if the CLI imported that module. */
export async function runIfEntryPoint<Flags>(
  moduleUrl: string,
  createCommand: () => Command,
  main: (settings: Settings, flags: Flags) => Promise<void>,
): Promise<void> {
  const script = await realpath(process.argv[1] ?? '').catch(() => undefined);
  if (script !== fileURLToPath(moduleUrl)) return;
  const command = createCommand().exitOverride(exitAfterUsage);
  await runProgram(command.action((flags) => main(new Settings(command), flags)));
}

/** Creates the context of a real process: the system clock, a logger, and a signal that aborts on SIGTERM or SIGINT. */
export function createProcessContext(settings: Settings, defaultLevel: Level = 'info'): Context {
  const logger = createLogger(settings.get('logLevel') ?? defaultLevel);
  tuneHeap();
  const stop = new AbortController();
  // npm forwards a Ctrl-C that the terminal has already sent, so a second signal must not kill the process.
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
  return { clock: systemClock, random: Math.random, logger, signal: stop.signal };
}

export function withLoggerName(service: string, context: Context): Context {
  return { ...context, logger: context.logger.child({ name: service }) };
}

function createLogger(level: string): Logger {
  const { stderr } = process;
  const sink = stderr.isTTY ? pretty({ destination: stderr, singleLine: true, ignore: 'pid,hostname' }) : stderr;
  return pino({ level }, sink);
}

/** Tunes V8's garbage collector for a process that holds a large cell and works in batches. */
function tuneHeap(): void {
  // When a batch survives one minor collection, V8 allocates all later records in the old generation. They then keep
  // their network buffers alive, and every 64 MB of buffers triggers a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // V8 lets the heap grow to four times its live size before it collects, which wastes gigabytes on a large cell.
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString('--heap-growing-percent=30');
    clearInterval(timer);
  }, HEAP_CHECK_INTERVAL_MS).unref();
}
