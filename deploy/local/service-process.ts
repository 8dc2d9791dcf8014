import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { startTethered, type TetheredProcess } from './tethered-process.ts';

/** What `npm run build` makes. */
export const BERTH_COMMAND = fileURLToPath(new URL('../../dist/berth.js', import.meta.url));

const logEntry = z.looseObject({ msg: z.string() });
export type LogEntry = z.infer<typeof logEntry>;

export interface ServiceOptions {
  /** Added to our environment, from which no BERTH_* variable is passed on. */
  readonly variables?: Readonly<Record<string, string>>;
  readonly onLine?: (line: string) => void;
}

/** Runs `berth` with the arguments, the first of which names the service. */
export function startService(
  commandArguments: readonly [service: string, ...options: string[]],
  { variables, onLine }: ServiceOptions = {},
): TetheredProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('BERTH_'));
  return startTethered({
    name: commandArguments[0],
    command: [process.execPath, BERTH_COMMAND, ...commandArguments],
    environment: { ...Object.fromEntries(inherited), ...variables },
    announcesReady: (line) => parseLogLine(line).msg === 'ready',
    onLine,
  });
}

/** A line that is not the logger's, such as part of a stack trace, becomes a bare message. */
export function parseLogLine(line: string): LogEntry {
  try {
    return logEntry.parse(JSON.parse(line));
  } catch {
    return { msg: line };
  }
}
