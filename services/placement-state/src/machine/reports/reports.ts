import { applied, type Outcome, type Report, refused } from '@berth/contracts';
import { setCapabilities } from '../capabilities.ts';
import type { Silence } from '../silence.ts';
import type { Transaction } from '../transaction.ts';
import { unknownProvider } from '../unknown-provider.ts';
import { takeHeartbeat } from './heartbeat.ts';
import { takeInventory } from './inventory.ts';
import { takeCleaning, takeInstanceReport } from './progress.ts';

/** A report is answered only when it has an id, or when a whole inventory would otherwise be lost without a word. */
export function takeReport(report: Report, silence: Silence, transaction: Transaction): Outcome | undefined {
  const outcome = outcomeOf(report, transaction);
  // Other services attach capabilities, so those say nothing of whether the provider itself is alive.
  if (report.type !== 'provider.capabilities') silence.heard(report.provider, transaction);
  const isLost = report.type === 'provider.inventory' && outcome.status !== 'applied';
  return report.id !== undefined || isLost ? outcome : undefined;
}

function outcomeOf(report: Report, transaction: Transaction): Outcome {
  if (report.type === 'provider.inventory') return takeInventory(report, transaction);
  if (report.type === 'provider.capabilities') {
    setCapabilities(report.provider, report.source, report.capabilities, transaction);
    return applied();
  }
  const root = transaction.fleet.provider(report.provider);
  if (root?.root && root.root !== root)
    return refused('unknown-provider', `${root.name} is part of ${root.root.name}, which reports for it`);
  if (!root?.report) return unknownProvider(report.provider);
  if (report.type === 'provider.heartbeat') return takeHeartbeat(report, root, transaction);
  if (report.type === 'provider.cleaned') return takeCleaning(report, root, transaction);
  return takeInstanceReport(report, transaction);
}
