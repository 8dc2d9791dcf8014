import { commandWithSettings, KAFKA_SETTINGS, LISTEN_SETTINGS, REDIS_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function gatewayCommand(): Command {
  return commandWithSettings('gateway', [
    ...KAFKA_SETTINGS,
    ...REDIS_SETTINGS,
    'cell',
    ...LISTEN_SETTINGS,
    'logLevel',
    'plugin',
  ]).description('run the HTTP gateway');
}
