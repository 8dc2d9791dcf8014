import type { Log, View } from '@berth/transport';
import type { Finding } from './finding.ts';
import { LedgerReplay } from './replay.ts';
import { ViewComparison, type ViewOutcome } from './view-comparison.ts';

export interface AuditReport {
  readonly type: 'audit';
  /** The sequence number of the last commit, or 0 for an empty ledger. */
  readonly sequence: number;
  /** How many commits were checked individually. Those that compaction has partly removed can't be. */
  readonly judged: number;
  readonly providers: number;
  readonly instances: number;
  readonly view: ViewOutcome;
  readonly violations: readonly Finding[];
  /**
   * Warnings: capacities, limits, quotas and group rules that are exceeded now. An operator can cause that legitimately; if a
   * placement caused it, it is also listed in `violations`. Also breaks of rules that older releases didn't have.
   */
  readonly flags: readonly Finding[];
}

/** Replays and checks the ledger, and compares the view with it. It only reads, and the cell may keep running. */
export async function audit(log: Log, view: View | undefined, signal: AbortSignal): Promise<AuditReport> {
  const replay = new LedgerReplay(log, signal);
  try {
    const comparison = view && new ViewComparison(view, replay);
    const viewOutcome = (await comparison?.run()) ?? { skipped: 'an embedded cell keeps it in memory' };
    await replay.readToEnd();
    const { auditor, sequence } = replay;
    return {
      type: 'audit',
      sequence,
      judged: auditor.checkedCommits,
      providers: [...auditor.state.all('provider')].length,
      instances: [...auditor.state.all('instance')].length,
      view: viewOutcome,
      violations: [...auditor.violations(), ...(comparison?.violations ?? [])],
      flags: auditor.warnings(),
    };
  } finally {
    await replay.close();
  }
}
