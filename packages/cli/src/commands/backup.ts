import { formatCount, TOPICS } from '@berth/api';
import { FatalError } from '@berth/base';
import { escapeUnprintable } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { readBackupFile, restoreSnapshot, type Snapshot, takeSnapshot, writeBackupFile } from '@berth/state/backup';
import { type Log, MemoryLog, openLedgerStore, snapshotLedgerStore } from '@berth/transport';
import { cellFolderOf, openKafkaLog } from '@berth/transport/connect';
import type { OutputOptions } from '../output/scenario.ts';
import { print, printJson } from '../output/terminal.ts';

export async function backup(path: string, { json }: OutputOptions, settings: Settings): Promise<void> {
  const context = createProcessContext(settings, 'warn');
  const brokers = settings.get('kafkaBrokers');
  // `log.connect()` is not called, because it would create the topics of a misspelt cell.
  const log: Log = brokers
    ? openKafkaLog(brokers, ['ledger'], settings, context)
    : new MemoryLog({ clock: context.clock, store: await snapshotLedgerStore(cellFolderOf(settings)) });
  const cell = describeCell(log, settings);
  const snapshot = await takeSnapshot(log, context.signal)
    .catch(failedTo(`back up ${cell}`))
    .finally(() => log.close());
  await writeBackupFile(path, snapshot).catch(failedTo(`write ${path}`));
  if (json) printJson(contentsOf(snapshot));
  else print(escapeUnprintable(`backed up ${summaryOf(snapshot)} from ${cell} to ${path}`));
}

export async function restore(path: string, { json }: OutputOptions, settings: Settings): Promise<void> {
  const context = createProcessContext(settings, 'warn');
  const brokers = settings.get('kafkaBrokers');
  const snapshot = await readBackupFile(path).catch(failedTo(`read ${path}`));
  const log: Log = brokers
    ? openKafkaLog(brokers, TOPICS, settings, context)
    : new MemoryLog({ clock: context.clock, store: await openLedgerStore(cellFolderOf(settings)) });
  const cell = describeCell(log, settings);
  await log
    .connect()
    .then(() => restoreSnapshot(snapshot, log, context))
    .catch(failedTo(`restore into ${cell}`))
    .finally(() => log.close());
  if (json) printJson(contentsOf(snapshot));
  else print(escapeUnprintable(`restored ${summaryOf(snapshot)} from ${path} into ${cell}`));
}

function describeCell(log: Log, settings: Settings): string {
  return log instanceof MemoryLog ? cellFolderOf(settings) : `the cell ${settings.get('cell')} in ${log.name}`;
}

function contentsOf({ entities, commit }: Snapshot): { providers: number; workloads: number; time: string } {
  const count = (wanted: string): number => entities.filter(({ type }) => type === wanted).length;
  return {
    providers: count('provider'),
    workloads: count('workload'),
    time: new Date(commit.time).toISOString(),
  };
}

function summaryOf(snapshot: Snapshot): string {
  const { providers, workloads, time } = contentsOf(snapshot);
  return `${formatCount(providers, 'provider')} and ${formatCount(workloads, 'workload')}, as of ${time},`;
}

function failedTo(action: string): (cause: Error) => never {
  return ({ message }) => {
    throw new FatalError(`can't ${action}: ${message}`);
  };
}
