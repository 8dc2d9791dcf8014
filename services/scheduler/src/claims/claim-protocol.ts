// The scheduler's side of the claim protocol: propose, learn the outcome, retry. placement-state's side has the same
// file name, and docs/internals/architecture.md draws both.
//
// placement-state sends no reply. Each commit in the ledger says how far it has read the `claims` topic, and a claim
// below that offset has been checked. If its request is then still unsettled, the claim was rejected.
import { priorityOf, RECORD_BYTES, type Reason, type ReasonCode } from '@berth/api';
import { type Context, Notifier, randomId, retryForever } from '@berth/base';
import {
  type BackgroundClaim,
  type ClaimRecord,
  type Consumer,
  entityKey,
  needsClaim,
  type StateStore,
} from '@berth/state';
import type { Log, OutgoingRecord } from '@berth/transport';
import type { PendingRequest } from '../queue/pending-request.ts';
import { type BackgroundDecision, type Decision, encodeClaim, invalidDecision } from './decision.ts';

export type ClaimOutcome =
  /** The ledger holds the request's result. */
  | { readonly type: 'settled'; readonly request: PendingRequest }
  /** The claim no longer fitted when it was checked, so the request must be decided again. */
  | { readonly type: 'conflict'; readonly request: PendingRequest }
  /** A background claim has been checked and any backoff is over, so its subject may be reconciled again. */
  | { readonly type: 'reconcile'; readonly subject: Consumer };

const MAX_CONFLICTS = 24;
const MAX_SKIPPED_HOSTS = 256;
/** From this many conflicts on, a refusal or an eviction waits until no claim in flight takes capacity. */
const CONFLICTS_BEFORE_WAITING = 3;
const CONFLICTS_BEFORE_BACKOFF = 8;
const MAX_BACKOFF_MS = 30_000;
const MAX_BACKGROUND_CLAIMS = 4096;
const REASONS_FROM_USAGE: readonly ReasonCode[] = ['no-capacity', 'over-quota', 'search-limit'];

const TOO_LARGE: Reason = {
  code: 'too-large',
  message: `its claim would take more than ${RECORD_BYTES} bytes`,
};

/** Schedulers that all want the best host keep colliding, so each retry skips a larger random number of the best. */
export function hostsToSkip(conflicts: number, random: () => number): number {
  return conflicts < 2 ? 0 : Math.floor(random() * Math.min(2 ** conflicts, MAX_SKIPPED_HOSTS));
}

/** The reason to refuse a request that has used up its retries, or undefined while it has some left. */
export function checkRetryLimit(conflicts: number): Reason | undefined {
  if (conflicts < MAX_CONFLICTS) return undefined;
  const message = `other schedulers took the chosen room ${conflicts} times; send the request again under a new id`;
  return { code: 'contention', message };
}

/** True for a refusal or an eviction, which may be wrong if a claim in flight is rejected and frees its capacity. */
export function dependsOnInFlightClaims(claim: ClaimRecord): boolean {
  if (claim.type === 'refusal') return REASONS_FROM_USAGE.includes(claim.reason.code);
  return 'evicts' in claim && claim.evicts !== undefined;
}

/** True for a claim which says that there is no room. A search that began on an earlier state doesn't prove that. */
export function needsFreshState(claim: ClaimRecord): boolean {
  return dependsOnInFlightClaims(claim) && !(claim.type === 'refusal' && claim.reason.code === 'search-limit');
}

interface InFlightClaim {
  readonly decision: Decision | BackgroundDecision;
  /** Undefined for a background claim. */
  readonly request: PendingRequest | undefined;
  readonly maxVictimPriority: number;
  /** Its offset in `claims`, once it has been sent. */
  offset: number | undefined;
}

/**
 * The claims whose outcome is not yet known, in the order in which they are sent and checked. The scheduler goes on
 * deciding meanwhile, on the ledger's state plus the tentative changes of these claims.
 */
export class InFlightClaims {
  readonly #log: Log;
  readonly #state: StateStore;
  readonly #context: Context;
  readonly #onBackoffEnd: () => void;
  readonly #schedulerId: string;
  #claims: InFlightClaim[] = [];
  /** The records of the last claims in the list. */
  #unsent: OutgoingRecord[] = [];
  #minPriority = Number.POSITIVE_INFINITY;
  #maxVictimPriority = Number.NEGATIVE_INFINITY;
  /** The type and subject of each background claim that is in flight or backing off, so that none is sent twice. */
  readonly #background = new Set<string>();
  readonly #backgroundConflicts = new WeakMap<Consumer, number>();
  readonly #toReconcile: Consumer[] = [];

  constructor(log: Log, state: StateStore, onBackoffEnd: () => void, context: Context) {
    this.#log = log;
    this.#state = state;
    this.#onBackoffEnd = onBackoffEnd;
    this.#context = context;
    this.#schedulerId = randomId(context);
  }

  get isEmpty(): boolean {
    return this.#claims.length === 0;
  }

  get hasUnsent(): boolean {
    return this.#unsent.length > 0;
  }

  get hasOutcome(): boolean {
    return this.#isChecked(this.#claims[0]) || this.#toReconcile.length > 0;
  }

  get isBackgroundFull(): boolean {
    // Claims that are backing off hold up nothing by themselves.
    return this.#background.size >= MAX_BACKGROUND_CLAIMS && !this.isEmpty;
  }

  get isReservingMove(): boolean {
    return this.#claims.some(
      ({ decision }) =>
        'subjects' in decision && decision.claim.type === 'reservation' && decision.subjects[0].type === 'instance',
    );
  }

  hasClaimFor(subject: Consumer, ...types: ReadonlyArray<BackgroundClaim['type']>): boolean {
    return this.#background.size > 0 && types.some((type) => this.#background.has(type + entityKey(subject)));
  }

  conflictsOf(subject: Consumer): number {
    return this.#backgroundConflicts.get(subject) ?? 0;
  }

  /**
   * Whether a refusal or an eviction at this priority must be deferred. An instance of lower priority in flight could
   * be the right victim, but can't be evicted before it is in the ledger. After repeated conflicts, any claim that
   * takes capacity defers it.
   */
  mustAwaitOutcomes(priority: number, conflicts: number): boolean {
    return conflicts < CONFLICTS_BEFORE_WAITING ? this.#minPriority < priority : this.#hasClaimTakingCapacity;
  }

  /** Whether an instance of at least this priority is being evicted. It joins the wait queue only once that commits. */
  isEvictingAtLeast(priority: number): boolean {
    return this.#maxVictimPriority >= priority;
  }

  propose(decision: Decision, request: PendingRequest): void {
    if (!this.#add(decision, request)) this.#add(invalidDecision(request, TOO_LARGE), request);
  }

  proposeInBackground(decision: BackgroundDecision): void {
    for (const subject of decision.subjects) this.#background.add(decision.claim.type + entityKey(subject));
    if (this.#add(decision, undefined)) return;
    this.#context.logger.error({ workload: decision.claim.workload }, 'a claim is too large to send');
    this.#finishBackground(decision);
  }

  /** placement-state settles each request once, so a send whose outcome is unknown is simply repeated. */
  async send(context: Context): Promise<void> {
    const records = this.#unsent;
    const claims = this.#claims.slice(this.#claims.length - records.length);
    this.#unsent = [];
    const positions = await retryForever(this.#log.name, () => this.#log.append(records), context);
    for (const [index, claim] of claims.entries()) claim.offset = positions[index]?.offset;
  }

  /** Drops the tentative changes of the claims that have been checked. The ledger now shows the accepted ones. */
  takeOutcomes(): ClaimOutcome[] {
    const outcomes: ClaimOutcome[] = [];
    const unchecked = this.#claims.findIndex((claim) => !this.#isChecked(claim));
    const checked = this.#claims.splice(0, unchecked < 0 ? this.#claims.length : unchecked);
    for (const { decision, request } of checked) {
      decision.tentative?.undo();
      if ('subjects' in decision) this.#finishBackground(decision);
      else if (request)
        outcomes.push({
          type: needsClaim(this.#state.settledOffsets(request.source.partition), request.source)
            ? 'conflict'
            : 'settled',
          request,
        });
    }
    for (const subject of this.#toReconcile.splice(0)) outcomes.push({ type: 'reconcile', subject });
    this.#minPriority = Number.POSITIVE_INFINITY;
    this.#maxVictimPriority = Number.NEGATIVE_INFINITY;
    for (const claim of this.#claims) this.#trackPriorities(claim);
    return outcomes;
  }

  abandon(): void {
    for (const { decision } of this.#claims.splice(0)) decision.tentative?.undo();
  }

  /** Returns false, and undoes the decision, if the claim is too large to send. */
  #add(decision: Decision | BackgroundDecision, request: PendingRequest | undefined): boolean {
    // `restsOn` is the first unchecked offset. If any of our claims from there on is rejected, so is this one.
    const restsOn =
      dependsOnInFlightClaims(decision.claim) && this.#hasClaimTakingCapacity ? this.#checkedUpTo : undefined;
    const json = encodeClaim(Object.assign(decision.claim, { by: this.#schedulerId, restsOn }), request);
    if (Buffer.byteLength(json) > RECORD_BYTES) {
      decision.tentative?.undo();
      return false;
    }
    const maxVictimPriority = this.#maxVictimPriorityOf(decision.claim);
    const claim = { decision, request, maxVictimPriority, offset: undefined };
    this.#claims.push(claim);
    this.#unsent.push({ topic: 'claims', key: decision.claim.workload ?? null, value: json });
    this.#trackPriorities(claim);
    return true;
  }

  /** An accepted claim replaces its subject's entity, so an unchanged entity means a conflict. */
  #finishBackground({ claim, subjects }: BackgroundDecision): void {
    const [subject] = subjects;
    const conflicts = this.#state.get(subject) === subject ? this.conflictsOf(subject) + 1 : 0;
    this.#backgroundConflicts.set(subject, conflicts);
    const allowRetry = (): void => {
      for (const each of subjects) {
        this.#background.delete(claim.type + entityKey(each));
        this.#toReconcile.push(each);
      }
    };
    const { clock, signal } = this.#context;
    if (conflicts <= CONFLICTS_BEFORE_BACKOFF) allowRetry();
    else
      void new Notifier(clock)
        .wait(signal, Math.min(2 ** conflicts, MAX_BACKOFF_MS))
        .then(allowRetry)
        .then(this.#onBackoffEnd);
  }

  #maxVictimPriorityOf(claim: ClaimRecord): number {
    const victims = claim.type === 'shedding' ? [claim] : ('evicts' in claim && claim.evicts) || [];
    return victims
      .map(({ workload }) => priorityOf(this.#state.fleet.definitionOf(workload) ?? {}))
      .reduce((highest, priority) => Math.max(highest, priority), Number.NEGATIVE_INFINITY);
  }

  #trackPriorities({ decision, maxVictimPriority }: InFlightClaim): void {
    this.#maxVictimPriority = Math.max(this.#maxVictimPriority, maxVictimPriority);
    this.#minPriority = Math.min(this.#minPriority, decision.priority ?? Number.POSITIVE_INFINITY);
  }

  get #hasClaimTakingCapacity(): boolean {
    return this.#minPriority < Number.POSITIVE_INFINITY;
  }

  get #checkedUpTo(): number {
    return this.#state.commit?.positions.claims ?? 0;
  }

  #isChecked(claim: InFlightClaim | undefined): boolean {
    return claim?.offset !== undefined && claim.offset < this.#checkedUpTo;
  }
}
