import { CLUSTER_SETTINGS, commandWithSettings, LISTEN_SETTINGS } from '@berth/base/settings';
import type { Command } from 'commander';

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function placementStateCommand(): Command {
  const settings = [...CLUSTER_SETTINGS, ...LISTEN_SETTINGS, 'historyDays', 'logLevel', 'plugin'] as const;
  return commandWithSettings('placement-state', settings).description(
    'run the writer that checks claims and keeps the ledger',
  );
}
