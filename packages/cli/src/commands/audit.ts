import { formatCount } from '@berth/api';
import { type AuditReport, audit, type Finding } from '@berth/audit';
import { type Context, FatalError } from '@berth/base';
import { EXIT, escapeUnprintable } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { type Log, MemoryLog, snapshotLedgerStore, type View } from '@berth/transport';
import { cellFolderOf, isClusterConfigured, openClusterBackend } from '@berth/transport/connect';
import type { OutputOptions } from '../output/scenario.ts';
import { print, printJson, styled } from '../output/terminal.ts';

export async function auditCell({ json }: OutputOptions, settings: Settings): Promise<void> {
  const context = createProcessContext(settings, 'warn');
  const { log, view } = await openSources(settings, context);
  // `log.connect()` is not called, because it would create the topics of a misspelt cell.
  const report = await audit(log, view, context.signal)
    .catch((cause: Error) => {
      throw new FatalError(`can't audit the cell ${settings.get('cell')} in ${log.name}: ${cause.message}`);
    })
    .finally(() => Promise.all([log.close(), view?.close()]));
  if (json) printJson(report);
  else for (const line of reportLines(report)) print(line);
  if (report.violations.length > 0) process.exitCode = EXIT.failed;
}

async function openSources(settings: Settings, context: Context): Promise<{ log: Log; view?: View }> {
  if (isClusterConfigured(settings)) return openClusterBackend(['ledger'], settings, context);
  return {
    log: new MemoryLog({ clock: context.clock, store: await snapshotLedgerStore(cellFolderOf(settings)) }),
  };
}

function reportLines({ sequence, judged, providers, instances, view, violations, flags }: AuditReport): string[] {
  const describe = ({ rule, message }: Finding): string => `${rule}: ${escapeUnprintable(message)}`;
  return [
    ...violations.map((each) => `${styled('red', 'violation')}  commit ${each.sequence}  ${describe(each)}`),
    ...flags.map((each) => `${styled('yellow', 'flagged')}    ${describe(each)}`),
    `ledger     ${formatCount(providers, 'provider')} and ${formatCount(instances, 'instance')}; ${judged} of ${formatCount(sequence, 'commit')} judged`,
    `view       ${'skipped' in view ? `not compared: ${escapeUnprintable(view.skipped)}` : `compared up to commit ${view.sequence}`}`,
    `${formatCount(violations.length, 'violation')}, ${flags.length} flagged`,
  ];
}
