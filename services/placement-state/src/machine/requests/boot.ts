import { type Definition, definitionOf, type Outcome, type ReasonCode } from '@berth/contracts';
import { needsOf, objectionTo } from '@berth/fleet';
import { admit, judgeAdmission, previewOf, type WaitTerms } from '../lifecycle/admission.ts';
import type { Transaction } from '../transaction.ts';
import { enact, type MatterOf, refusalIn } from './matter.ts';
import { trespass } from './ownership.ts';
import { redefinition, standing } from './standing.ts';

const WORTH_WAITING: readonly ReasonCode[] = ['no-match', 'no-capacity', 'search-limit', 'contention'];

/** Undefined when the scheduler's decision no longer holds. */
export function boot(matter: MatterOf<'boot'>, transaction: Transaction): Outcome | undefined {
  const { request, claim } = matter;
  const { fleet } = transaction;
  const definition = definitionOf(request);
  const existing = fleet.workload(request.workload);
  if (existing)
    return trespass(existing, request.tenant) ?? redefinition(existing, definition) ?? standing(existing);
  const needs = needsOf(definition);
  const reason = objectionTo(needs, fleet);
  if (reason) return { status: 'refused', reason };
  if (claim.type !== 'claim') return park(matter, definition, transaction) ?? refusalIn(matter);
  const admission = judgeAdmission(claim, numbersFor(definition), needs, fleet);
  return (
    admission &&
    enact(matter, previewOf(admission), transaction, () => {
      transaction.create(request.workload, matter.id, definition);
      return admit(admission, termsOf(matter, transaction), transaction);
    })
  );
}

function park(
  matter: MatterOf<'boot'>,
  definition: Definition,
  transaction: Transaction,
): Outcome | undefined {
  const { request, claim, id } = matter;
  if (!request.wait || claim.type !== 'refusal' || !WORTH_WAITING.includes(claim.reason.code))
    return undefined;
  const { reason } = claim;
  const waiting: Outcome = { status: 'waiting', reason };
  return enact(matter, waiting, transaction, () => {
    transaction.create(request.workload, id, definition);
    transaction.put({
      type: 'wait',
      ...termsOf(matter, transaction),
      instances: numbersFor(definition),
      reason,
    });
    return waiting;
  });
}

function termsOf({ request }: MatterOf<'boot'>, { time }: Transaction): WaitTerms {
  const { workload, wait } = request;
  const until = typeof wait === 'number' && wait > 0 ? time + Math.ceil(wait * 1000) : undefined;
  return { workload, whole: true, since: time, until };
}

function numbersFor({ count = 1 }: Definition): number[] {
  return [...Array(count).keys()];
}
