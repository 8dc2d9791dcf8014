import type { Books } from '@berth/ledger';
import type { Clock } from '@berth/runtime';
import type { Metrics } from './metrics.ts';

/** Anyone who reports may invent a class, so only those that the most providers have are shown. */
const MOST_CLASSES = 50;

export function fleetMetrics(metrics: Metrics, books: () => Books | undefined, clock: Clock): void {
}
