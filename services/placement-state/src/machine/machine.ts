import {
  type Commit,
  decodeClaim,
  decodeMessage,
  excerptOf,
  formatPosition,
  labelOf,
  type Outcome,
  type Parsed,
  type Position,
  type Reason,
  type StateInput,
} from '@berth/contracts';
import type { Books } from '@berth/ledger';
import type { LogRecord, OutgoingRecord, Slice } from '@berth/log';
import type { Plugins } from '@berth/plugins';
import { judgeClaim, type Memory, settleUnjudged } from './claims.ts';
import { obeyCommand } from './commands/commands.ts';
import { Evacuation } from './evacuation.ts';
import { Expiries } from './expiries.ts';
import { Mistakes } from './mistakes.ts';
import { Receipts } from './receipts.ts';
import { takeReport } from './reports/reports.ts';
import { Silence } from './silence.ts';
import { type Change, Transaction } from './transaction.ts';

/** Input that changes nothing, such as heartbeats, is checked off in the ledger only this often. */
const CHECKPOINT_MS = 60_000;
/** A step that comes later than this after it was due means that the process, or the log, stood still. */
const LATENESS_MS = 2000;
/** A poll that another input ends may say nothing of `reports`. After this long, their broker is out of reach. */
const OUT_OF_REACH_MS = 5000;
const FAULT: Reason = {
  code: 'invalid',
  message: 'Berth failed on this message; the log of placement-state has the cause',
};

/** All that must be committed together. */
export interface Step {
  readonly changes: ReadonlyMap<string, Change>;
  readonly answers: readonly OutgoingRecord[];
  readonly outcomes: readonly Outcome[];
  readonly commit: Commit;
}

/** The machine threw on one input, and its books can't be trusted. */
export class InputFault extends Error {
  readonly position: Position;

  constructor(position: Position, cause: unknown) {
    super(`failed on the record at ${formatPosition(position)}`, { cause });
    this.position = position;
  }
}

export interface MachineOptions {
  readonly ledger: string;
  readonly idleMs: number;
  readonly plugins: Plugins;
  /** Positions to answer as invalid without looking further. */
  readonly poisoned: ReadonlySet<string>;
}

/** (state, input, time) → (changes, answers). It is deterministic and does no I/O. */
export class Machine {
  readonly positions: Record<StateInput, number>;
  readonly #books: Books;
  readonly #options: MachineOptions;
  readonly #silence: Silence;
  readonly #expiries: Expiries;
  readonly #evacuation: Evacuation;
  readonly #memory: Memory;
  /** Never runs back, whatever the clock does. */
  #time: number;
  #lastClock: number;
  #reportsReadAt = Number.NEGATIVE_INFINITY;
  /** Undefined until the first step, which is taken at once so that the time of silence starts to run. */
  #listening: boolean | undefined;

  constructor(books: Books, options: MachineOptions, now: number) {
    this.#books = books;
    this.#options = options;
    this.positions = { reports: 0, commands: 0, claims: 0, ...books.commit?.positions };
    this.#time = Math.max(now, books.commit?.time ?? now);
    this.#lastClock = now;
    this.#silence = new Silence(books.fleet);
    this.#evacuation = new Evacuation(books.fleet, () => this.#silence.now);
    this.#memory = {
      receipts: new Receipts(books, this.#time),
      mistakes: new Mistakes(this.positions.claims),
    };
    this.#expiries = new Expiries(books, this.#memory.receipts);
  }

  /** How long the next step may wait for input. */
  patienceMs(now: number): number {
    if (this.#listening === undefined) return 0;
    const { next, nextMove } = this.#expiries;
    const unheard = this.#listening
      ? [nextMove - now, this.#silence.nextInMs, this.#evacuation.nextInMs]
      : [];
    return Math.ceil(Math.max(0, Math.min(this.#options.idleMs, next - now, ...unheard)));
  }

  /** The empty commit that starts a tenure. */
  takeOver(now: number): Step {
    return this.#seal(this.#begin(now, () => false));
  }

  /** Undefined when there is nothing worth a commit. Once `isLate`, it leaves the rest to the next step. */
  step(slices: readonly Slice[], now: number, isLate = (): boolean => false): Step | undefined {
    this.#listen(slices, now);
    const transaction = this.#begin(now, isLate);
    this.#expiries.expire(transaction);
    transaction.publishNews();
    if (slices.some(({ topic, records }) => topic === 'claims' && records.length > 0))
      this.#memory.receipts.forgetOld(transaction);
    this.#consume(slices, transaction);
    // What follows from hearing nothing is judged only once all that there is has been heard.
    if (this.#listening) {
      transaction.allowOvertime();
      this.#silence.expire(transaction);
      this.#evacuation.expire(transaction);
      this.#expiries.expireMoves(transaction);
      transaction.publishNews();
    }
    this.#memory.receipts.seal(transaction);
    return this.#isWorthCommitting(transaction) ? this.#seal(transaction) : undefined;
  }

  #listen(slices: readonly Slice[], now: number): void {
    const expectedMs = this.patienceMs(this.#lastClock) + LATENESS_MS;
    const reports = slices.find(({ topic }) => topic === 'reports');
    if (reports) this.#reportsReadAt = now;
    this.#listening = now - this.#reportsReadAt <= OUT_OF_REACH_MS && (reports?.caughtUp ?? this.#listening);
    if (this.#listening) this.#silence.listened(Math.max(0, Math.min(now - this.#lastClock, expectedMs)));
    this.#lastClock = now;
  }

  #begin(now: number, isLate: () => boolean): Transaction {
    this.#time = Math.max(this.#time, now);
    const observe = (key: string, change: Change): void => {
      this.#expiries.observe(key, change);
      this.#evacuation.observe(change);
    };
    return new Transaction(this.#books, this.#time, observe, isLate);
  }

  /** The inputs take turns, a record each, so that none starves another when the transaction fills up. */
  #consume(slices: readonly Slice[], transaction: Transaction): void {
    const longest = Math.max(0, ...slices.map(({ records }) => records.length));
    let turn = 0;
    for (; turn < longest && (turn === 0 || !transaction.full); turn++) {
      for (const { topic, records } of slices) {
        const record = records[turn];
        if (record) this.#take(topic as StateInput, record, transaction);
      }
    }
    for (const { topic, records, next } of slices) {
      this.positions[topic as StateInput] = records[turn]?.offset ?? next;
      if (topic === 'reports' && turn < records.length) this.#listening = false;
    }
  }

  #take(topic: StateInput, record: LogRecord, transaction: Transaction): void {
    const position = { topic, partition: 0, offset: record.offset };
    const poisoned = this.#options.poisoned.size > 0 && this.#options.poisoned.has(formatPosition(position));
    const handle = <Message>(
      parsed: Parsed<Message>,
      act: (message: Message) => Outcome | undefined,
    ): void => {
      const label = parsed.ok ? labelOf(parsed.message) : parsed.label;
      const reason = parsed.ok ? FAULT : parsed.reason;
      const outcome = parsed.ok && !poisoned ? act(parsed.message) : ({ status: 'invalid', reason } as const);
      if (outcome?.status === 'invalid' && outcome.reason) {
        transaction.reject(label, position, outcome.reason, record.key, excerptOf(record.value));
      } else if (outcome) {
        transaction.answer(label, position, outcome);
      }
    };
    try {
      if (topic === 'reports') {
        handle(decodeMessage(topic, record.value), (report) =>
          takeReport(report, this.#silence, transaction),
        );
      } else if (topic === 'commands') {
        handle(decodeMessage(topic, record.value), (command) =>
          obeyCommand(command, position, this.#options.plugins, transaction),
        );
      } else {
        const claim = decodeClaim(record.value);
        if (claim.ok && !poisoned) judgeClaim(claim.message, record.offset, this.#memory, transaction);
        else if (claim.ok && 'source' in claim.message) settleUnjudged(claim.message, FAULT, transaction);
        else handle(claim, () => undefined);
      }
      transaction.publishNews();
    } catch (error) {
      throw new InputFault(position, error);
    }
  }

  #isWorthCommitting({ changes, answers, time }: Transaction): boolean {
    const { commit } = this.#books;
    // A scheduler learns that its claim was rejected only from the position.
    if (!commit || changes.size > 0 || answers.length > 0 || this.positions.claims > commit.positions.claims)
      return true;
    const hasRead =
      this.positions.reports > commit.positions.reports ||
      this.positions.commands > commit.positions.commands;
    return hasRead && time - commit.time >= CHECKPOINT_MS;
  }

  #seal({ sequence, time, changes, answers, outcomes, claimsIssued, arrivals }: Transaction): Step {
    const { ledger } = this.#options;
    const positions = { ...this.positions };
    const commit: Commit = {
      type: 'commit',
      ledger,
      sequence,
      time,
      changes: changes.size,
      positions,
      claimsIssued,
      arrivals,
    };
    this.#books.commit = commit;
    return { changes, answers, outcomes, commit };
  }
}
