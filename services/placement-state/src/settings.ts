import { commandWithSettings, KAFKA_SETTINGS, LISTEN_SETTINGS, REDIS_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function placementStateCommand(): Command {
  return commandWithSettings('placement-state', [
    ...KAFKA_SETTINGS,
    ...REDIS_SETTINGS,
    'cell',
    ...LISTEN_SETTINGS,
    'logLevel',
    'plugin',
  ]).description('run the writer that checks claims and keeps the ledger');
}
