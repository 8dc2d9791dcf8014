import { isName } from '@berth/api';
import { CLIENT_SETTINGS, commandWithSettings, LISTEN_SETTINGS, type SettingName } from '@berth/base/settings';
import { type Command, InvalidArgumentError, Option } from 'commander';

const MAX_SECONDS = 86_400;
const MACHINE_FLAGS = ['name', 'settings'];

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
  const settings: SettingName[] = [...CLIENT_SETTINGS, 'machineId', 'logLevel', ...LISTEN_SETTINGS];
  return addReporterOptions(commandWithSettings('compute-reporter', settings))
    .description('report this machine, or the providers in a file, and send their heartbeats')
    .addOption(new Option('--file <file>', 'the same as --providers').conflicts([...MACHINE_FLAGS, 'providers']));
}

export function addReporterOptions(command: Command): Command {
  return command
    .option('--name <name>', "this machine's provider name; its host name by default", parseName)
    .option('--settings <file>', 'YAML or JSON that adjusts what this machine reports')
    .addOption(new Option('--providers <file>', 'report these providers instead').conflicts(MACHINE_FLAGS))
    .option('--heartbeat-seconds <seconds>', 'the time between heartbeats', parseSecondsFlag);
}

function parseName(text: string): string {
  if (isName(text)) return text;
  throw new InvalidArgumentError('It must be 1 to 255 characters, with no control characters.');
}

export function parseSecondsFlag(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MAX_SECONDS) return seconds;
  throw new InvalidArgumentError(`It must be a number above 0, up to ${MAX_SECONDS}.`);
}
