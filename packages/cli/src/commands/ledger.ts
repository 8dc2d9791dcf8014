// The commands that work directly on a cell's ledger, without its services: audit, backup and restore.
import { formatCount, TOPICS } from '@berth/api';
import { type AuditReport, audit, type Finding } from '@berth/audit';
import { type Context, FatalError } from '@berth/base';
import { EXIT, escapeUnprintable } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { readBackupFile, restoreSnapshot, type Snapshot, takeSnapshot, writeBackupFile } from '@berth/state/backup';
import { type Log, MemoryLog, openLedgerStore, snapshotLedgerStore } from '@berth/transport';
import { cellFolderOf, isClusterConfigured, openClusterBackend, openKafkaLog } from '@berth/transport/connect';
import { shortTime } from '../output/result-lines.ts';
import { type JsonOption, show, styled } from '../output/terminal.ts';

export async function auditCell(options: JsonOption, settings: Settings): Promise<void> {
  const context = createProcessContext(settings, 'warn');
  const { log, view } = isClusterConfigured(settings)
    ? openClusterBackend(['ledger'], settings, context)
    : { log: await readEmbeddedLog(settings, context), view: undefined };
  // `log.connect()` is not called, because it would create the topics of a misspelt cell.
  const report = await audit(log, view, context.signal)
    .catch(failedTo(`audit the cell ${settings.get('cell')} in ${log.name}`))
    .finally(() => Promise.all([log.close(), view?.close()]));
  show(report, options, reportLines);
  if (report.violations.length > 0) process.exitCode = EXIT.failed;
}

function reportLines({ sequence, judged, providers, instances, view, violations, flags }: AuditReport): string[] {
  const describe = ({ rule, message }: Finding): string => `${rule}: ${escapeUnprintable(message)}`;
  const commits =
    judged === 0 && sequence > 0
      ? `the state after commit ${sequence} was checked`
      : `${judged} of ${formatCount(sequence, 'commit')} judged`;
  const whyNot = 'as the ledger keeps only the latest record of each entity';
  return [
    ...violations.map((each) => `${styled('red', 'violation')}  commit ${each.sequence}  ${describe(each)}`),
    ...flags.map((each) => `${styled('yellow', 'flagged')}    ${describe(each)}`),
    `ledger     ${formatCount(providers, 'provider')} and ${formatCount(instances, 'instance')}; ${commits}`,
    ...(judged < sequence ? [`commits    ${sequence - judged} could not be judged one by one, ${whyNot}`] : []),
    `view       ${'skipped' in view ? `not compared: ${escapeUnprintable(view.skipped)}` : `compared up to commit ${view.sequence}`}`,
    `${formatCount(violations.length, 'violation')}, ${flags.length} flagged`,
  ];
}

export async function backup(path: string, options: JsonOption, settings: Settings): Promise<void> {
  const context = createProcessContext(settings, 'warn');
  const brokers = settings.get('kafkaBrokers');
  // `log.connect()` is not called, because it would create the topics of a misspelt cell.
  const log = brokers ? openKafkaLog(brokers, ['ledger'], settings, context) : await readEmbeddedLog(settings, context);
  const cell = describeCell(log, settings);
  const snapshot = await takeSnapshot(log, context.signal)
    .catch(failedTo(`back up ${cell}`))
    .finally(() => log.close());
  await writeBackupFile(path, snapshot).catch(failedTo(`write ${path}`));
  showSnapshot(snapshot, options, 'backed up', `from ${cell} to ${path}`);
}

export async function restore(path: string, options: JsonOption, settings: Settings): Promise<void> {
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
  showSnapshot(snapshot, options, 'restored', `from ${path} into ${cell}`);
}

function describeCell(log: Log, settings: Settings): string {
  return log instanceof MemoryLog ? cellFolderOf(settings) : `the cell ${settings.get('cell')} in ${log.name}`;
}

/** Reads a copy of an embedded cell's ledger, so that the cell may keep running. */
async function readEmbeddedLog(settings: Settings, { clock }: Context): Promise<Log> {
  return new MemoryLog({ clock, store: await snapshotLedgerStore(cellFolderOf(settings)) });
}

function showSnapshot({ entities, commit }: Snapshot, options: JsonOption, verb: string, direction: string): void {
  const count = (wanted: string): number => entities.filter(({ type }) => type === wanted).length;
  const [providers, workloads, time] = [count('provider'), count('workload'), new Date(commit.time).toISOString()];
  const contents = `${formatCount(providers, 'provider')} and ${formatCount(workloads, 'workload')}, as of ${shortTime(time)}`;
  show({ providers, workloads, time }, options, () => [escapeUnprintable(`${verb} ${contents}, ${direction}`)]);
}

function failedTo(action: string): (cause: Error) => never {
  return ({ message }) => {
    throw new FatalError(`can't ${action}: ${message}`);
  };
}
