import {
  type ConditionEntity,
  canonicalJson,
  DEAD_LETTER_BYTES,
  type DeadLetter,
  type Definition,
  definitionOf,
  type Entity,
  entityKey,
  formatPosition,
  keyOf,
  type Label,
  type Outcome,
  oversized,
  type Position,
  type Reason,
  type Result,
  type WorkloadEntity,
} from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import type { Books } from '@berth/ledger';
import type { OutgoingRecord } from '@berth/log';

/** A transaction takes no further input once it has this much to write, or has taken too long. */
const FULL_RECORDS = 20_000;
const FULL_ANSWER_CHARACTERS = 16_000_000;
const OVERTIME_RECORDS = 1000;
/** Room for a claim id that has yet to be issued, and for the id of a boot. */
const CLAIM_BYTES = 32;
const ID_BYTES = 1024;

export interface Change {
  readonly before: Entity | undefined;
  readonly after: Entity | undefined;
}

/** What one commit will write. A change shows in the books at once, so that the next message is judged on it. */
export class Transaction {
  readonly books: Books;
  readonly fleet: Fleet;
  readonly sequence: number;
  readonly time: number;
  readonly changes = new Map<string, Change>();
  /** Results and dead letters. */
  readonly answers: OutgoingRecord[] = [];
  /** What each of those results says. */
  readonly outcomes: Outcome[] = [];
  claimsIssued: number;
  arrivals: number;
  /** News that follows the answer to the message at hand. */
  #news: Array<() => void> = [];
  #answerCharacters = 0;
  #assuredRecords = 0;
  #wasLate = false;
  readonly #isLate: () => boolean;
  readonly #observe: (key: string, change: Change) => void;

  constructor(
    books: Books,
    time: number,
    observe: (key: string, change: Change) => void,
    isLate: () => boolean,
  ) {
    this.books = books;
    this.fleet = books.fleet;
    this.sequence = (books.commit?.sequence ?? 0) + 1;
    this.claimsIssued = books.commit?.claimsIssued ?? 0;
    this.arrivals = books.commit?.arrivals ?? 0;
    this.time = time;
    this.#observe = observe;
    this.#isLate = isLate;
  }

  get full(): boolean {
    this.#wasLate ||= this.#isLate();
    if (this.#answerCharacters >= FULL_ANSWER_CHARACTERS) return true;
    return this.#records >= Math.max(this.#assuredRecords, this.#wasLate ? 0 : FULL_RECORDS);
  }

  /** Makes room for a little more, so that what comes last in a step gets its turn under any load. */
  allowOvertime(): void {
    this.#assuredRecords = this.#records + OVERTIME_RECORDS;
  }

  put(entity: Entity): void {
    this.#set(entityKey(entity), entity);
  }

  /** Like `put`, but writes nothing when the ledger already says so. */
  ensure(entity: Entity): void {
    const key = entityKey(entity);
    const present = this.books.entities.get(key);
    if (!present || canonicalJson(present) !== canonicalJson(entity)) this.#set(key, entity);
  }

  remove(entity: Entity): void {
    const key = entityKey(entity);
    if (this.books.entities.get(key)) this.#set(key, undefined);
  }

  /** Changes some of a provider's condition. Undefined takes a field away. */
  amend(provider: string, patch: Partial<ConditionEntity>): void {
    const { type: _, provider: __, ...fields } = { ...this.fleet.provider(provider)?.condition, ...patch };
    const kept = Object.entries(fields).filter(([, value]) => value !== undefined);
    const condition: ConditionEntity = { type: 'condition', provider, ...Object.fromEntries(kept) };
    if (kept.length > 0) this.ensure(condition);
    else this.remove(condition);
  }

  create(workload: string, id: string, definition: Definition): void {
    this.arrivals += 1;
    this.put({ type: 'workload', workload, id, arrival: this.arrivals, definition });
  }

  redefine(workload: WorkloadEntity, definition: Definition): void {
    this.ensure({ ...workload, definition: definitionOf(definition) });
  }

  /** An id that is never used again. */
  issueClaim(): string {
    this.claimsIssued += 1;
    return `c${this.claimsIssued}`;
  }

  /** Why this answer could not be sent once it has its claim ids, if it is too large. */
  oversized(label: Label, position: Position | undefined, outcome: Outcome): Reason | undefined {
    const claims = (outcome.placements?.length ?? 0) + (outcome.moves?.length ?? 0);
    const bytes = Buffer.byteLength(this.#resultText(label, position, outcome));
    return oversized('the result', bytes + claims * CLAIM_BYTES + (position ? 0 : ID_BYTES));
  }

  /** Later news under an id that has had its answer. */
  announce(label: Label, outcome: Outcome): void {
    this.#news.push(() => this.answer(label, undefined, outcome));
  }

  /** News of a workload that exists, under its boot's id. */
  tell(workload: string, outcome: Outcome): void {
    const entity = this.fleet.workload(workload)?.entity;
    this.announce({ id: entity?.id, workload, tenant: entity?.definition.tenant }, outcome);
  }

  publishNews(): void {
    if (this.#news.length > 0) for (const publish of this.#news.splice(0)) publish();
  }

  answer(label: Label, position: Position | undefined, outcome: Outcome): void {
    const text = this.#resultText(label, position, outcome);
    const reason = oversized('the result', Buffer.byteLength(text));
    const sent: Outcome = reason ? { status: 'invalid', reason } : outcome;
    const value = reason ? this.#resultText(label, position, sent) : text;
    this.outcomes.push(sent);
    this.#send({ topic: 'results', key: keyOf(label), value });
  }

  /** Answers a bad record, and keeps its start as a dead letter. */
  reject(label: Label, position: Position, reason: Reason, key: Buffer | null, record: string | null): void {
    this.answer(label, position, { status: 'invalid', reason });
    const place = formatPosition(position);
    const letter: DeadLetter = {
      type: 'dead-letter',
      id: label.id ?? place,
      position: place,
      reason,
      record: record?.slice(0, DEAD_LETTER_BYTES) ?? null,
    };
    // A key may be as large as the broker allows, and a commit that the broker refuses would stop the cell.
    this.#send({
      topic: 'dead-letters',
      key: key?.subarray(0, DEAD_LETTER_BYTES) ?? null,
      value: JSON.stringify(letter),
    });
  }

  get #records(): number {
    return this.changes.size + this.answers.length + this.#news.length;
  }

  #resultText(
    { id, workload, provider, aggregate, tenant }: Label,
    position: Position | undefined,
    outcome: Outcome,
  ): string {
    const place = position && formatPosition(position);
    const result: Result = {
      type: 'result',
      id: id ?? place ?? '',
      workload,
      provider,
      aggregate,
      tenant,
      ...outcome,
      position: place,
      sequence: this.sequence,
    };
    return JSON.stringify(result);
  }

  #send(record: OutgoingRecord & { value: string }): void {
    this.answers.push(record);
    this.#answerCharacters += record.value.length;
  }

  #set(key: string, after: Entity | undefined): void {
    const previous = this.books.entities.get(key);
    const earlier = this.changes.get(key);
    const before = earlier ? earlier.before : previous;
    this.books.set(key, after);
    if (before || after) this.changes.set(key, { before, after });
    else this.changes.delete(key);
    this.#observe(key, { before: previous, after });
  }
}
