import { formatPosition, type Request, type ResultBody, workloadOf } from '@berth/api';
import type { RequestSource } from '@berth/state';
import { qualifiedKey } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { withWarnings } from '../transaction/new-violations.ts';

const MAX_WORKLOADS = 50_000;

/**
 * Tells a caller when the order of two requests for a workload was a guess. Among partitions, the order is certain only
 * if the log's clock and the senders' clocks agree on it.
 */
export class OrderWarnings {
  readonly #lastAnswered = new LRUCache<string, RequestSource>({ max: MAX_WORKLOADS });

  /** Call it for each request in the order in which they are answered. */
  addTo(result: ResultBody, request: Request, source: RequestSource): ResultBody {
    const name = workloadOf(request);
    const workload = name === undefined || request.tenant === undefined ? name : qualifiedKey(name, request.tenant);
    if (workload === undefined || request.dryRun || result.repeat || result.reason?.code === 'forbidden') return result;
    const previous = this.#lastAnswered.get(workload);
    this.#lastAnswered.set(workload, source);
    if (!previous || isCertainOrder(previous, source)) return result;
    const position = formatPosition({ topic: 'requests', ...previous });
    return withWarnings(result, [
      `the order is uncertain: this request was decided after the one at ${position}, but may have been sent before ` +
        'it; to be sure of an order, wait for each result',
    ]);
  }
}

function isCertainOrder(first: RequestSource, second: RequestSource): boolean {
  const { time = 0, sentAt = 0 } = first;
  if (first.partition === second.partition || second.time === undefined) return true;
  return time <= second.time && sentAt < (second.sentAt ?? second.time);
}
