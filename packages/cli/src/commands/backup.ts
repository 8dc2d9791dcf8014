import { readBackupFile, restoreSnapshot, type Snapshot, takeSnapshot, writeBackupFile } from '@berth/backup';
import { counted, TOPICS } from '@berth/contracts';
import { type Log, MemoryLog, openLedgerStore, snapshotLedgerStore } from '@berth/log';
import { FatalError } from '@berth/runtime';
import { folderOf } from '../backend.ts';
import type { OutputOptions } from '../print-events.ts';
import { processContext } from '../process-context.ts';
import { kafkaLog } from '../server-access.ts';
import type { Settings } from '../settings.ts';
import { print, printable, printJson } from '../terminal.ts';

export async function backup(path: string, { json }: OutputOptions, settings: Settings): Promise<void> {
  const context = processContext(settings, 'warn');
  const brokers = settings.get('kafkaBrokers');
  // It doesn't call `connect`, which would create the topics of a misspelt cell.
  const log: Log = brokers
    ? kafkaLog(brokers, ['ledger'], settings, context)
    : new MemoryLog({ clock: context.clock, store: await snapshotLedgerStore(folderOf(settings)) });
  const cell = describeCell(log, settings);
  const snapshot = await takeSnapshot(log, context.signal)
    .catch(cannot(`back up ${cell}`))
    .finally(() => log.close());
  await writeBackupFile(path, snapshot).catch(cannot(`write ${path}`));
  if (json) printJson(contentsOf(snapshot));
  else print(printable(`backed up ${summaryOf(snapshot)} from ${cell} to ${path}`));
}

export async function restore(path: string, { json }: OutputOptions, settings: Settings): Promise<void> {
  const context = processContext(settings, 'warn');
  const brokers = settings.get('kafkaBrokers');
  const snapshot = await readBackupFile(path).catch(cannot(`read ${path}`));
  const log: Log = brokers
    ? kafkaLog(brokers, TOPICS, settings, context)
    : new MemoryLog({ clock: context.clock, store: await openLedgerStore(folderOf(settings)) });
  const cell = describeCell(log, settings);
  await log
    .connect()
    .then(() => restoreSnapshot(snapshot, log, context))
    .catch(cannot(`restore into ${cell}`))
    .finally(() => log.close());
  if (json) printJson(contentsOf(snapshot));
  else print(printable(`restored ${summaryOf(snapshot)} from ${path} into ${cell}`));
}

function describeCell(log: Log, settings: Settings): string {
  return log instanceof MemoryLog ? folderOf(settings) : `the cell ${settings.get('cell')} in ${log.name}`;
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
  return `${counted(providers, 'provider')} and ${counted(workloads, 'workload')}, as of ${time},`;
}

function cannot(action: string): (cause: Error) => never {
  return ({ message }) => {
    throw new FatalError(`can't ${action}: ${message}`);
  };
}
