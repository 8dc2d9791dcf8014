import { commandWithSettings, KAFKA_SETTINGS, LISTEN_SETTINGS, REDIS_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** The flags and variables of this service. They are apart from main.ts so that `berth --help` need not load the service. */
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
