// What the operator is told about the messages of a form, while they are sent and afterwards.
import type { Result } from '@berth/api';
import type { JSX } from 'preact';
import { countUnsent, type Delivery } from '../api/send.ts';
import { Notice } from '../components/containers.tsx';
import { formatNumber } from '../components/format.ts';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { ResultDetails } from '../components/results.tsx';

const MAX_SHOWN_RESULTS = 10;

export function Progress({ delivery, isStopped }: { delivery: Delivery; isStopped: boolean }): JSX.Element {
  const { total, results, unanswered } = delivery;
  const isLast = isStopped || countUnsent(delivery) === 0;
  const sent = total === 1 ? 'It has been sent' : `The last ${unanswered} have been sent`;
  return (
    <div class="stack">
      <progress aria-label="Progress" {...(total > 1 && { max: total, value: results.length })} />
      <p>
        {total > 1 && `${formatNumber(results.length)} of ${formatNumber(total)} done. `}
        {isLast && `${sent}, and can't be cancelled. Waiting for the answer…`}
      </p>
    </div>
  );
}

export function isRejected({ status }: Result): boolean {
  return status === 'refused' || status === 'invalid';
}

/** Whether every message has made its change. */
export function isComplete({ total, results }: Delivery): boolean {
  return results.length === total && !results.some((result) => result.dryRun || isRejected(result));
}

/** Whether the result says more than that it was done. */
export function isNotable({ reason, warnings, evicts, evictsOthers, before, dryRun }: Result): boolean {
  return Boolean(reason ?? warnings ?? evicts ?? evictsOthers ?? before ?? dryRun);
}

/** Such as "120 done, 5 refused, 375 not sent", or the status of a single message. */
export function summaryOf(delivery: Delivery): string {
  const { total, results, unanswered } = delivery;
  const [only] = results;
  if (total === 0) return 'nothing was changed';
  if (total === 1 && only)
    return [only.status, only.reason?.message, ...(only.warnings ?? [])].filter(Boolean).join('; ');
  const refused = results.filter(isRejected).length;
  const counts = { done: results.length - refused, refused, unanswered, 'not sent': countUnsent(delivery) };
  return Object.entries(counts)
    .flatMap(([what, count]) => (count === 0 ? [] : total === 1 ? what : `${formatNumber(count)} ${what}`))
    .join(', ');
}

export function Outcome({ delivery }: { delivery: Delivery }): JSX.Element {
  const { total, results, unanswered, failure } = delivery;
  const listed = total === 1 ? results : results.filter(isNotable);
  const isStopped = !failure && countUnsent(delivery) > 0;
  return (
    <div class="stack">
      {(total > 1 || isStopped) && (
        <Notice
          tone={isComplete(delivery) ? 'good' : 'warn'}
          title={isStopped ? 'Stopped:' : `Of ${formatNumber(total)}:`}
        >
          {summaryOf(delivery)}.
        </Notice>
      )}
      {failure && <ApiErrorNotice failure={failure} />}
      {unanswered > 0 && <p>What was sent and not answered may still take effect. Check before you send it again.</p>}
      {failure && unanswered + results.length === 0 && <p>Nothing has changed.</p>}
      {listed.slice(0, MAX_SHOWN_RESULTS).map((result) => (
        <ResultDetails key={result.id} result={result} />
      ))}
      {listed.length > MAX_SHOWN_RESULTS && <p class="note">and {listed.length - MAX_SHOWN_RESULTS} more</p>}
    </div>
  );
}
