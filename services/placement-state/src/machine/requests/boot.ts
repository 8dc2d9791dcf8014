import { type Definition, definitionOf, numbersFor, type Outcome, type ReasonCode } from '@berth/contracts';
import { needsOf, objectionTo } from '@berth/fleet';
import { admit, judgeAdmission, previewOf, type WaitTerms } from '../lifecycle/admission.ts';
import type { Transaction } from '../transaction.ts';
import { type Claimed, enact, refusalIn } from './claimed.ts';
import { trespass } from './ownership.ts';
import { redefinition, standing } from './standing.ts';

const WORTH_WAITING: readonly ReasonCode[] = ['no-match', 'no-capacity', 'search-limit', 'contention'];

/** Undefined when the scheduler's decision no longer holds. */
export function boot(claimed: Claimed<'boot'>, transaction: Transaction): Outcome | undefined {
  const { request, claim } = claimed;
  const { fleet } = transaction;
  const definition = definitionOf(request);
  const existing = fleet.workload(request.workload);
  if (existing)
    return trespass(existing, request.tenant) ?? redefinition(existing, definition) ?? standing(existing);
  const needs = needsOf(definition);
  const reason = objectionTo(needs, fleet);
  if (reason) return { status: 'refused', reason };
  if (claim.type !== 'claim') return park(claimed, definition, transaction) ?? refusalIn(claimed);
  const admission = judgeAdmission(claim, numbersFor(definition), needs, fleet);
  return (
    admission &&
    enact(claimed, previewOf(admission), transaction, () => {
      transaction.create(request.workload, claimed.id, definition);
      return admit(admission, termsOf(claimed, transaction), transaction);
    })
  );
}

function park(
  claimed: Claimed<'boot'>,
  definition: Definition,
  transaction: Transaction,
): Outcome | undefined {
  const { request, claim, id } = claimed;
  if (!request.wait || claim.type !== 'refusal' || !WORTH_WAITING.includes(claim.reason.code))
    return undefined;
  const { reason } = claim;
  const waiting: Outcome = { status: 'waiting', reason };
  return enact(claimed, waiting, transaction, () => {
    transaction.create(request.workload, id, definition);
    transaction.put({
      type: 'wait',
      ...termsOf(claimed, transaction),
      instances: numbersFor(definition),
      reason,
    });
    return waiting;
  });
}

function termsOf({ request }: Claimed<'boot'>, { time }: Transaction): WaitTerms {
  const { workload, wait } = request;
  const until = typeof wait === 'number' && wait > 0 ? time + Math.ceil(wait * 1000) : undefined;
  return { workload, whole: true, since: time, until };
}
