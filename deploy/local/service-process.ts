import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { type SupervisedProcess, startProcess } from './child-process.ts';

/** The file that `npm run build` produces. */
export const BERTH_COMMAND = fileURLToPath(new URL('../../dist/berth.js', import.meta.url));

const logEntry = z.looseObject({ msg: z.string() });
export type LogEntry = z.infer<typeof logEntry>;

export interface ServiceOptions {
  /** Added to this process's environment, whose own BERTH_* variables are not passed on. */
  readonly variables?: Readonly<Record<string, string>>;
  readonly onLine?: (line: string) => void;
}

/** Runs `berth` with the arguments, the first of which names the service. */
export function startService(
  commandArguments: readonly [service: string, ...options: string[]],
  { variables, onLine }: ServiceOptions = {},
): SupervisedProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('BERTH_'));
  return startProcess({
    name: commandArguments[0],
    command: [process.execPath, BERTH_COMMAND, ...commandArguments],
    environment: { ...Object.fromEntries(inherited), ...variables },
    isReadyLine: (line) => parseLogLine(line).msg === 'ready',
    onLine,
  });
}

/** A line that is not JSON from the logger, such as part of a stack trace, becomes an entry with only `msg`. */
export function parseLogLine(line: string): LogEntry {
  try {
    return logEntry.parse(JSON.parse(line));
  } catch {
    return { msg: line };
  }
}
