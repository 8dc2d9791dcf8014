import { type ClaimRecord, priorityOf, RECORD_BYTES } from '@berth/contracts';
import type { Books } from '@berth/ledger';
import type { Log } from '@berth/log';
import { type Context, persist } from '@berth/runtime';
import { presumesLack, type Ruling } from './ruling.ts';

/** What has lost this often is refused, or evicts, only on a fleet without unanswered claims. */
const WARY_AFTER_LOSSES = 3;

interface Pending {
  readonly ruling: Ruling;
  readonly text: string;
  /** The highest priority that it evicts. */
  readonly toll: number;
  /** Its offset in `claims`, once it has been sent. */
  offset?: number;
}

/**
 * The claims that have no verdict yet. Nothing waits for one: the fleet counts them on top of the ledger, which
 * gives its verdicts in the order in which the claims were sent.
 */
export class Pipeline {
  readonly #log: Log;
  readonly #books: Books;
  readonly #name: string;
  #pending: Pending[] = [];
  #outbox: Pending[] = [];
  #lowestPriority = Number.POSITIVE_INFINITY;
  #highestToll = Number.NEGATIVE_INFINITY;

  constructor(log: Log, books: Books, name: string) {
    this.#log = log;
    this.#books = books;
    this.#name = name;
  }

  get isEmpty(): boolean {
    return this.#pending.length === 0;
  }

  get hasUnsent(): boolean {
    return this.#outbox.length > 0;
  }

  get hasVerdict(): boolean {
    return this.#isJudged(this.#pending[0]);
  }

  /** Whether a refusal or an eviction must wait for verdicts. Nothing can be evicted before it is in the ledger. */
  castsDoubt(priority: number, losses: number): boolean {
    return losses < WARY_AFTER_LOSSES ? this.#lowestPriority < priority : this.#holdsRoom;
  }

  /** Whether anything of this priority or above is being evicted. It has no place in line until the verdict. */
  evictsFrom(priority: number): boolean {
    return this.#highestToll >= priority;
  }

  /** False if the record is too large to send. Its trial is then undone. */
  add(ruling: Ruling): boolean {
    const restsOn = presumesLack(ruling.claim) && this.#holdsRoom ? this.#judged : undefined;
    const text = JSON.stringify(Object.assign(ruling.claim, { by: this.#name, restsOn }));
    if (Buffer.byteLength(text) > RECORD_BYTES) {
      ruling.trial?.undo();
      return false;
    }
    const pending = { ruling, text, toll: this.#tollOf(ruling.claim) };
    this.#pending.push(pending);
    this.#outbox.push(pending);
    this.#note(pending);
    return true;
  }

  /** A claim that is sent twice is judged once, so a send with an unknown outcome is simply repeated. */
  async send(context: Context): Promise<void> {
    const sending = this.#outbox;
    this.#outbox = [];
    const records = sending.map(({ ruling, text }) => ({
      topic: 'claims' as const,
      key: ruling.claim.workload ?? null,
      value: text,
    }));
    const positions = await persist(this.#log.name, () => this.#log.append(records), context);
    for (const [index, pending] of sending.entries()) pending.offset = positions[index]?.offset;
  }

  collectVerdicts(): void {
    if (!this.hasVerdict) return;
    const undecided = this.#pending.findIndex((pending) => !this.#isJudged(pending));
    for (const { ruling } of this.#pending.splice(0, undecided < 0 ? this.#pending.length : undecided)) {
      ruling.trial?.undo();
      ruling.concluded?.();
    }
    this.#lowestPriority = Number.POSITIVE_INFINITY;
    this.#highestToll = Number.NEGATIVE_INFINITY;
    for (const pending of this.#pending) this.#note(pending);
  }

  abandon(): void {
    for (const { ruling } of this.#pending.splice(0)) ruling.trial?.undo();
  }

  #tollOf(claim: ClaimRecord): number {
    const victims = claim.type === 'shedding' ? [claim] : ('evicts' in claim && claim.evicts) || [];
    return victims
      .map(({ workload }) => priorityOf(this.#books.fleet.workload(workload)?.entity.definition ?? {}))
      .reduce((highest, priority) => Math.max(highest, priority), Number.NEGATIVE_INFINITY);
  }

  #note({ ruling, toll }: Pending): void {
    this.#highestToll = Math.max(this.#highestToll, toll);
    this.#lowestPriority = Math.min(this.#lowestPriority, ruling.priority ?? Number.POSITIVE_INFINITY);
  }

  get #holdsRoom(): boolean {
    return this.#lowestPriority < Number.POSITIVE_INFINITY;
  }

  get #judged(): number {
    return this.#books.commit?.positions.claims ?? 0;
  }

  #isJudged(pending: Pending | undefined): boolean {
    return pending?.offset !== undefined && pending.offset < this.#judged;
  }
}
