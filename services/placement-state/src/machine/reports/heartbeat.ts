import { applied, type Load, type Outcome, type ReportOf } from '@berth/contracts';
import { loadOf, type Provider } from '@berth/fleet';
import type { Transaction } from '../transaction.ts';

/** A smaller change in load is not worth a write, unless it crosses `maxLoad`. */
const NOTABLE_LOAD = 0.05;

/** What a heartbeat leaves out stays as last reported. */
export function takeHeartbeat(
  report: ReportOf<'provider.heartbeat'>,
  root: Provider,
  transaction: Transaction,
): Outcome {
  const known = root.condition;
  const load = { ...known.load, ...report.load };
  if (isNotable(known.load ?? {}, load, transaction.fleet.policy.maxLoad))
    transaction.amend(root.name, { load });
  if (report.ioOps !== undefined && report.ioOps !== (known.ioOps ?? 0)) {
    transaction.amend(root.name, { ioOps: report.ioOps || undefined });
  }
  return applied();
}

function isNotable(before: Load, after: Load, maxLoad = Number.POSITIVE_INFINITY): boolean {
  const moved = (kind: keyof Load): boolean =>
    Math.abs((after[kind] ?? 0) - (before[kind] ?? 0)) >= NOTABLE_LOAD;
  return moved('cpu') || moved('memory') || loadOf(before) > maxLoad !== loadOf(after) > maxLoad;
}
