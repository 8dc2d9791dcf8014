import type { Result } from '@berth/api';
import { signal } from '@preact/signals';
import { type ApiError, postJson } from './requests.ts';
import { refreshAll } from './use-polling.ts';

/** What has been sent can't be taken back, so a long list goes in parts, between which it can stop. */
const MESSAGES_PER_POST = 25;

/** Counts the dialogs whose whole change has been made. */
export const completedActions = signal(0);

export interface Delivery {
  readonly total: number;
  readonly results: readonly Result[];
  /** How many have been sent, and have no result. After a `failure` they may still take effect. */
  readonly unanswered: number;
  readonly failure?: ApiError;
}

export function countUnsent({ total, results, unanswered }: Delivery): number {
  return total - results.length - unanswered;
}

/** Sends the messages in order, until all are answered, one of the parts fails, or it is stopped. */
export async function sendMessages(
  messages: readonly object[],
  stop: AbortSignal,
  onProgress: (delivery: Delivery) => void,
): Promise<Delivery> {
  const total = messages.length;
  const results: Result[] = [];
  try {
    for (let first = 0; first < total && !stop.aborted; first += MESSAGES_PER_POST) {
      const part = messages.slice(first, first + MESSAGES_PER_POST);
      onProgress({ total, results: [...results], unanswered: part.length });
      const answer = await postJson<Result[]>('v1/messages', part).catch((failure: ApiError) => failure);
      if (!Array.isArray(answer)) {
        const some = answer.results ?? [];
        const unanswered = wasTurnedAway(answer) ? 0 : part.length - some.length;
        return { total, results: [...results, ...some], unanswered, failure: answer };
      }
      results.push(...answer);
    }
    return { total, results, unanswered: 0 };
  } finally {
    refreshAll();
  }
}

/** An error of the gateway's that has no `results` came before it sent anything. A proxy's 502 or 504 tells nothing. */
function wasTurnedAway({ status = 500, results }: ApiError): boolean {
  return !results && (status < 500 || status === 503);
}
