import { CLUSTER_SETTINGS, commandWithSettings, LISTEN_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function schedulerCommand(): Command {
  const command = commandWithSettings('scheduler', [...CLUSTER_SETTINGS, ...LISTEN_SETTINGS, 'logLevel', 'plugin']);
  return command.description('run a scheduler, which turns requests into claims');
}
