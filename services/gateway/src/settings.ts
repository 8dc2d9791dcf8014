import { CLUSTER_SETTINGS, commandWithSettings, LISTEN_SETTINGS, PLACEMENT_API_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function gatewayCommand(): Command {
  const command = commandWithSettings('gateway', [
    ...CLUSTER_SETTINGS,
    ...LISTEN_SETTINGS,
    ...PLACEMENT_API_SETTINGS,
    'dataDir',
    'logLevel',
    'plugin',
  ]);
  return command.description('run the HTTP gateway');
}
