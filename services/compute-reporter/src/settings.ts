import { isName } from '@berth/api';
import { CLIENT_SETTINGS, commandWithSettings, LISTEN_SETTINGS } from '@berth/base/settings';
import { type Command, InvalidArgumentError, Option } from 'commander';

const MAX_HEARTBEAT_SECONDS = 86_400;

/** The flags that only the reporter has. They have no environment variables. */
export interface ReporterFlags {
  readonly name?: string;
  readonly settings?: string;
  readonly providers?: string;
  readonly file?: string;
  readonly heartbeatSeconds?: number;
}

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function reporterCommand(): Command {
  const machineFlags = ['name', 'settings'];
  return commandWithSettings('compute-reporter', [...CLIENT_SETTINGS, 'machineId', 'logLevel', ...LISTEN_SETTINGS])
    .description('report this machine, or the providers in a file, and send their heartbeats')
    .option('--name <name>', "this machine's provider name; its host name by default", parseName)
    .option('--settings <file>', 'YAML or JSON that adjusts what this machine reports')
    .addOption(new Option('--providers <file>', 'report these providers instead').conflicts(machineFlags))
    .addOption(new Option('--file <file>', 'the same as --providers').conflicts([...machineFlags, 'providers']))
    .option('--heartbeat-seconds <seconds>', 'the time between heartbeats', parseHeartbeat);
}

function parseName(text: string): string {
  if (isName(text)) return text;
  throw new InvalidArgumentError('It must be 1 to 255 characters, with no control characters.');
}

function parseHeartbeat(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MAX_HEARTBEAT_SECONDS) return seconds;
  throw new InvalidArgumentError(`It must be a number above 0, up to ${MAX_HEARTBEAT_SECONDS}.`);
}
