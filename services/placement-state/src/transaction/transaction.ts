import assert from 'node:assert';
import {
  canonicalJson,
  checkSize,
  DEAD_LETTER_BYTES,
  type DeadLetter,
  type Definition,
  definitionOf,
  formatPosition,
  keyOf,
  LIMITS,
  type MessageLabel,
  maxJsonBytes,
  type Position,
  type Reason,
  type Result,
  type ResultBody,
  stringifyJson,
} from '@berth/api';
import type { Steps } from '@berth/base';
import {
  type CapabilitiesEntity,
  type ConditionEntity,
  claimSerialOf,
  type Entity,
  type EntityId,
  entityKey,
  type Fleet,
  type InstanceEntity,
  type StateStore,
  type WindowEntity,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';
import type { OutgoingRecord } from '@berth/transport';

/** A transaction takes no more input once it has this much to write, or once it has run for too long. */
const MAX_RECORDS = 20_000;
const MAX_OUTPUT_CHARACTERS = 16_000_000;
const EXTRA_RECORDS = 1000;
/** Bytes to allow in a result for a claim id that is not yet issued, and for the id of a boot. */
const CLAIM_ID_BYTES = 32;
const ID_BYTES = 1024;
/** More than the names, the position and the sequence of any result take. */
const MAX_LABEL_BYTES = 8 * ID_BYTES;

export interface Change {
  readonly before: Entity | undefined;
  readonly after: Entity | undefined;
}

type ResultListener = (label: MessageLabel, isAnswer: boolean, result: ResultBody, time: number) => void;

/** Collects what one commit will write. Each change is applied to the state at once, so the next message sees it. */
export class Transaction {
  readonly state: StateStore;
  readonly fleet: Fleet;
  readonly sequence: number;
  readonly time: number;
  readonly changes = new Map<string, Change>();
  /** Results and dead letters. */
  readonly outputs: OutgoingRecord[] = [];
  /** The bodies of those results, for the metrics. */
  readonly results: ResultBody[] = [];
  claimsIssued: number;
  arrivals: number;
  /** A booking takes capacity without a claim id. */
  bookings = 0;
  /** Notifications are written after the result of the message that caused them. */
  #notifications: Array<() => void> = [];
  /** Every request changes its partition's window, so each is written to the state only once, at the end. */
  readonly #windows = new Map<number, WindowEntity>();
  /** During `undoIf`: each record that was written, with its value before. */
  #undoLog: Array<[EntityId, Entity | undefined]> | undefined;
  #outputCharacters = 0;
  #extendedLimit = 0;
  #ranOutOfTime = false;
  /** The serial of the newest claim id that an instance has been given. */
  #lastClaimUsed: number;
  readonly #timeText: string;
  readonly #isOutOfTime: () => boolean;
  readonly #onChange: (key: string, change: Change) => void;
  readonly #onResult: ResultListener | undefined;

  constructor(
    state: StateStore,
    time: number,
    onChange: (key: string, change: Change) => void,
    isOutOfTime: () => boolean,
    onResult?: ResultListener,
  ) {
    this.state = state;
    this.fleet = state.fleet;
    this.sequence = (state.commit?.sequence ?? 0) + 1;
    this.claimsIssued = state.commit?.claimsIssued ?? 0;
    this.#lastClaimUsed = this.claimsIssued;
    this.arrivals = state.commit?.arrivals ?? 0;
    this.time = time;
    this.fleet.time = time;
    this.#timeText = new Date(time).toISOString();
    this.#onChange = onChange;
    this.#onResult = onResult;
    this.#isOutOfTime = isOutOfTime;
  }

  get isFull(): boolean {
    this.#ranOutOfTime ||= this.#isOutOfTime();
    if (this.#outputCharacters >= MAX_OUTPUT_CHARACTERS) return true;
    if (this.#records < this.#extendedLimit) return false;
    return this.#ranOutOfTime || this.#records >= MAX_RECORDS;
  }

  /** Allows some more records, so that the timeouts at the end of a step are processed under any load. */
  extendLimit(): void {
    this.#extendedLimit = this.#records + EXTRA_RECORDS;
  }

  put(entity: Entity): void {
    this.#set(entity, entity);
  }

  /** Like `put`, but writes nothing if the entity is unchanged. */
  putIfChanged(entity: Entity): void {
    const current = this.state.get(entity);
    if (!current || canonicalJson(current) !== canonicalJson(entity)) this.#set(entity, entity, current);
  }

  remove(id: EntityId): void {
    const current = this.state.get(id);
    if (current) this.#set(id, undefined, current);
  }

  /**
   * Runs work that only writes records, and puts the earlier values back if it `hasFailed`. Those are written to the
   * ledger again, so that a snapshot which saw the work in between is repaired.
   */
  *undoIf<Outcome>(work: Steps<Outcome>, hasFailed: (outcome: Outcome) => boolean): Steps<Outcome> {
    this.#undoLog = [];
    const outcome = yield* work;
    const written = this.#undoLog.reverse();
    this.#undoLog = undefined;
    for (const [id, previous] of hasFailed(outcome) ? written : []) yield this.#set(id, previous);
    return outcome;
  }

  /** Changes some fields of a provider's condition. An undefined value removes its field. */
  patchCondition(provider: string, patch: Partial<ConditionEntity>): void {
    const { type: _, provider: __, ...fields } = { ...this.fleet.provider(provider)?.condition, ...patch };
    const kept = Object.entries(fields).filter(([, value]) => value !== undefined);
    const condition: ConditionEntity = { type: 'condition', provider, ...Object.fromEntries(kept) };
    if (kept.length > 0) this.putIfChanged(condition);
    else this.remove(condition);
  }

  settledOffsets(partition: number): WindowEntity {
    return this.#windows.get(partition) ?? this.state.settledOffsets(partition);
  }

  setSettledOffsets(window: WindowEntity): void {
    this.#windows.set(window.partition, window);
  }

  flushSettledOffsets(): void {
    for (const window of this.#windows.values()) this.put(window);
    this.#windows.clear();
  }

  createWorkload(
    workload: string,
    id: string,
    definition: Definition,
    more?: Pick<WorkloadEntity, 'endsAt' | 'generation' | 'adopted'>,
  ): void {
    this.arrivals += 1;
    const entity = { type: 'workload', workload, id, arrival: this.arrivals, definition } as const;
    this.put((more?.endsAt ?? more?.generation) === undefined ? entity : { ...entity, ...more });
  }

  updateDefinition(workload: WorkloadEntity, definition: Definition): void {
    this.putIfChanged({ ...workload, definition: definitionOf(definition) });
  }

  /** Issues a claim id. No id is ever issued twice. */
  nextClaimId(): string {
    this.claimsIssued += 1;
    return `c${this.claimsIssued}`;
  }

  /** The reason why this result would be too large to send once it has its claim ids, if it would be. */
  checkResultSize(label: MessageLabel, position: Position | undefined, result: ResultBody): Reason | undefined {
    const claimIds = (result.placements?.length ?? 0) + (result.moves?.length ?? 0);
    const laterBytes = claimIds * CLAIM_ID_BYTES + (position ? 0 : ID_BYTES);
    if (maxJsonBytes(result) + laterBytes + MAX_LABEL_BYTES <= LIMITS.messageBytes) return undefined;
    return checkSize('the result', Buffer.byteLength(this.#resultText(label, position, result)) + laterBytes);
  }

  /** Sends a notification: a further result under an id that has already been answered. */
  sendNotification(label: MessageLabel, result: ResultBody): void {
    this.#notifications.push(() => this.answer(label, undefined, result));
  }

  /** Sends a notification about an existing workload, under the id of its boot. */
  notifyOwner(workload: string, result: ResultBody): void {
    const entity = this.fleet.workload(workload)?.entity;
    this.sendNotification(
      { id: entity?.id, workload: workloadNameOf(workload), tenant: entity?.definition.tenant },
      result,
    );
  }

  flushNotifications(): void {
    if (this.#notifications.length > 0) for (const publish of this.#notifications.splice(0)) publish();
  }

  answer(label: MessageLabel, position: Position | undefined, result: ResultBody): void {
    const text = this.#resultText(label, position, result);
    const reason = checkSize('the result', Buffer.byteLength(text));
    const sent: ResultBody = reason ? { status: 'invalid', reason } : result;
    const value = reason ? this.#resultText(label, position, sent) : text;
    this.results.push(sent);
    this.#onResult?.(label, position !== undefined, sent, this.time);
    // The id keeps the two results of a rebalance in order.
    this.#send({ topic: 'results', key: keyOf(label) ?? label.id ?? null, value });
  }

  /** Answers a record `invalid`, and copies its start to `dead-letters`. */
  deadLetter(label: MessageLabel, position: Position, reason: Reason, key: Buffer | null, record: string | null): void {
    this.answer(label, position, { status: 'invalid', reason });
    const formatted = formatPosition(position);
    const letter: DeadLetter = {
      type: 'dead-letter',
      id: label.id ?? formatted,
      position: formatted,
      reason,
      record: record?.slice(0, DEAD_LETTER_BYTES) ?? null,
    };
    // A key may be as large as the broker allows, and a commit that the broker rejects would stop the cell.
    this.#send({
      topic: 'dead-letters',
      key: key?.subarray(0, DEAD_LETTER_BYTES) ?? null,
      value: JSON.stringify(letter),
    });
  }

  get #records(): number {
    return this.changes.size + this.outputs.length + this.#notifications.length;
  }

  #resultText(
    { id, workload, provider, aggregate, tenant, by }: MessageLabel,
    position: Position | undefined,
    body: ResultBody,
  ): string {
    const formatted = position && formatPosition(position);
    const result: Result = {
      type: 'result',
      id: id ?? formatted ?? '',
      workload,
      provider,
      aggregate,
      tenant,
      ...body,
      position: formatted,
      by,
      sequence: this.sequence,
      time: this.#timeText,
    };
    return stringifyJson(result);
  }

  #send(record: OutgoingRecord & { value: string }): void {
    this.outputs.push(record);
    this.#outputCharacters += record.value.length;
  }

  #set(id: EntityId, after: Entity | undefined, previous = this.state.get(id)): void {
    const key = entityKey(id);
    this.#undoLog?.push([id, previous]);
    const earlier = this.changes.get(key);
    const before = earlier ? earlier.before : previous;
    if (after?.type === 'instance') this.#assertClaimIdsUsedOnce(after, previous);
    if (after) this.state.put(after);
    else this.state.remove(id);
    if (before || after) this.changes.set(key, { before, after });
    else this.changes.delete(key);
    this.#onChange(key, { before: previous, after });
  }

  /** An instance either keeps a claim id that it had, or takes one that was issued and has never been used. */
  #assertClaimIdsUsedOnce(instance: InstanceEntity, previous: Entity | undefined): void {
    const had = previous?.type === 'instance' ? previous : undefined;
    for (const place of [instance, instance.move]) {
      if (!place || place.claim === had?.claim || place.claim === had?.move?.claim) continue;
      const serial = claimSerialOf(place);
      if (!(serial > this.#lastClaimUsed && serial <= this.claimsIssued))
        assert.fail(`claim id ${place.claim} is used twice, or was never issued`);
      this.#lastClaimUsed = serial;
    }
  }
}

/** Replaces the capabilities that one source reports for a provider. The source null is the operator. */
export function setCapabilities(
  provider: string,
  source: string | null,
  capabilities: readonly string[],
  transaction: Transaction,
): void {
  const entity: CapabilitiesEntity = {
    type: 'capabilities',
    provider,
    source,
    capabilities: [...new Set(capabilities)].sort(),
  };
  if (capabilities.length > 0) transaction.putIfChanged(entity);
  else transaction.remove(entity);
}
