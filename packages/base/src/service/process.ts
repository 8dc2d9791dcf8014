import { realpath } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { type Level, type Logger, pino } from 'pino';
import pretty from 'pino-pretty';
import { type Context, systemClock } from '../runtime/context.ts';
import { exitAfterUsage, runProgram } from './program.ts';
import { Settings } from './settings.ts';

/** The garbage that may pile up between two full collections, within limits relative to the heap. */
const GARBAGE = { bytes: 70e6, minPercent: 30, maxPercent: 300 };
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
  tuneHeap();
  return contextOf(settings, defaultLevel);
}

/** For a process that runs on every host and is mostly idle. It trades speed for about 30 MB of memory. */
export function createHostProcessContext(settings: Settings, defaultLevel: Level = 'info'): Context {
  // The optimizing compilers take most of that, above all for the HTTP parser behind `fetch`, which is WebAssembly.
  const compilerFlags = ['--no-opt', '--no-wasm-tier-up', '--no-wasm-dynamic-tiering'];
  for (const flag of [...compilerFlags, '--semi-space-growth-factor=1', `--heap-growing-percent=${GARBAGE.minPercent}`])
    setFlagsFromString(flag);
  return contextOf(settings, defaultLevel);
}

function contextOf(settings: Settings, defaultLevel: Level): Context {
  const logger = createLogger(settings.get('logLevel') ?? defaultLevel);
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
  // V8 lets any heap grow to four times its live size before it collects, which wastes gigabytes on a large cell.
  let current = GARBAGE.maxPercent;
  setInterval(() => {
    const wanted = (100 * GARBAGE.bytes) / getHeapStatistics().used_heap_size;
    const percent = Math.round(Math.min(Math.max(wanted, GARBAGE.minPercent), GARBAGE.maxPercent));
    if (percent !== current) setFlagsFromString(`--heap-growing-percent=${percent}`);
    current = percent;
  }, HEAP_CHECK_INTERVAL_MS).unref();
}
