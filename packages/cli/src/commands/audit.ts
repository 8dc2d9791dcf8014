import { type AuditReport, audit, type Finding } from '@berth/audit';
import { counted } from '@berth/contracts';
import { type Log, MemoryLog, snapshotLedgerStore } from '@berth/log';
import { type Context, FatalError } from '@berth/runtime';
import type { View } from '@berth/view';
import { clusterBackend, folderOf, wantsCluster } from '../backend.ts';
import { EXIT } from '../failure.ts';
import type { OutputOptions } from '../print-events.ts';
import { processContext } from '../process-context.ts';
import type { Settings } from '../settings.ts';
import { print, printable, printJson, styled } from '../terminal.ts';

export async function auditCell({ json }: OutputOptions, settings: Settings): Promise<void> {
  const context = processContext(settings, 'warn');
  const { log, view } = await sourcesOf(settings, context);
  // It doesn't call `connect`, which would create the topics of a misspelt cell.
  const report = await audit(log, view, context.signal)
    .catch((cause: Error) => {
      throw new FatalError(`can't audit the cell ${settings.get('cell')} in ${log.name}: ${cause.message}`);
    })
    .finally(() => Promise.all([log.close(), view?.close()]));
  if (json) printJson(report);
  else for (const line of linesOf(report)) print(line);
  if (report.violations.length > 0) process.exitCode = EXIT.failed;
}

async function sourcesOf(settings: Settings, context: Context): Promise<{ log: Log; view?: View }> {
  if (wantsCluster(settings)) return clusterBackend(['ledger'], settings, context);
  return {
    log: new MemoryLog({ clock: context.clock, store: await snapshotLedgerStore(folderOf(settings)) }),
  };
}

function linesOf({ sequence, judged, providers, instances, view, violations, flags }: AuditReport): string[] {
  const describe = ({ rule, message }: Finding): string => `${rule}: ${printable(message)}`;
  return [
    ...violations.map((each) => `${styled('red', 'violation')}  commit ${each.sequence}  ${describe(each)}`),
    ...flags.map((each) => `${styled('yellow', 'flagged')}    ${describe(each)}`),
    `ledger     ${counted(providers, 'provider')} and ${counted(instances, 'instance')}; ${judged} of ${counted(sequence, 'commit')} judged`,
    `view       ${'skipped' in view ? `not compared: ${printable(view.skipped)}` : `compared up to commit ${view.sequence}`}`,
    `${counted(violations.length, 'violation')}, ${flags.length} flagged`,
  ];
}
