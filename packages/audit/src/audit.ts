import type { Log } from '@berth/log';
import type { View } from '@berth/view';
import type { Finding } from './finding.ts';
import { Replay } from './replay.ts';
import { ViewComparison, type ViewVerdict } from './view-comparison.ts';

export interface AuditReport {
  readonly type: 'audit';
  /** The last commit; 0 for an empty ledger. */
  readonly sequence: number;
  /** How many commits compaction had left whole, so that what they granted could be judged. */
  readonly judged: number;
  readonly providers: number;
  readonly instances: number;
  readonly view: ViewVerdict;
  readonly violations: readonly Finding[];
  /** What is past a capacity, a limit or a group's rule now. If a grant was to blame, that is a violation too. */
  readonly flags: readonly Finding[];
}

/** Only reads, and needs no pause in the cell's work. Rejects if the log can't be read. */
export async function audit(log: Log, view: View | undefined, signal: AbortSignal): Promise<AuditReport> {
  const replay = new Replay(log, signal);
  try {
    const comparison = view && new ViewComparison(view, replay);
    const verdict = (await comparison?.run()) ?? { skipped: 'an embedded cell keeps it in memory' };
    await replay.finish();
    const { auditor, sequence } = replay;
    return {
      type: 'audit',
      sequence,
      judged: auditor.judged,
      providers: [...auditor.register.all('provider')].length,
      instances: [...auditor.register.all('instance')].length,
      view: verdict,
      violations: [...auditor.violations(), ...(comparison?.violations ?? [])],
      flags: auditor.flags(),
    };
  } finally {
    await replay.close();
  }
}
