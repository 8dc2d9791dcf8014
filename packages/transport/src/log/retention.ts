import type { ArchiveTopic } from '@berth/api';

const DAY_MS = 24 * 60 * 60 * 1000;
/** The current month and the 13 before it. */
const USAGE_DAYS = 430;

/** How long a topic keeps its records. */
export function retentionMsOf(topic: ArchiveTopic, historyDays = 30): number {
  return Math.ceil((topic === 'history' ? historyDays : USAGE_DAYS) * DAY_MS);
}
