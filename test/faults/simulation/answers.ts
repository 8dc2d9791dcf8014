import {
  type Commit,
  type DeadLetter,
  formatPosition,
  type Position,
  type Result,
  type WorkloadEntity,
} from '@berth/contracts';
import type { Chronicle } from './chronicle.ts';
import type { Message } from './traffic.ts';

const REMEMBERED_MS = 10 * 60 * 1000;
const WITH_REASON = ['refused', 'waiting', 'invalid', 'evicted'];

interface Question {
  readonly position: Position;
  readonly message: Message;
  answer?: Result;
}

/** Holds the results to what the guarantees promise a caller. */
export class Answers {
  readonly #chronicle: Chronicle;
  readonly #questions = new Map<string, Question>();
  readonly #deadLetters = new Set<string>();
  readonly #commitTimes = new Map<number | undefined, number>();
  /** By partition and workload: the last request that was answered. */
  readonly #latest = new Map<string, Position>();
  /** By workload and id: when it last took effect. */
  readonly #effects = new Map<string, number>();
  /** By workload and id: the boots that made a workload, and have yet to be answered. */
  readonly #founders = new Set<string>();
  #arrivals = 0;
  readonly #listeners = new Map<string, (result: Result) => void>();

  constructor(chronicle: Chronicle) {
    this.#chronicle = chronicle;
  }

  /** The positions of the messages that are owed a result. */
  get open(): string[] {
    const isOwed = ({ position, message }: Question): boolean => {
      if (position.index === undefined) return position.topic !== 'reports' || message.id !== undefined;
      return (
        this.#questions.get(formatPosition({ ...position, index: undefined }))?.answer?.status === 'applied'
      );
    };
    return [...this.#questions].flatMap(([key, question]) =>
      !question.answer && isOwed(question) ? key : [],
    );
  }

  answerTo(position: Position): Promise<Result> {
    const key = formatPosition(position);
    const answer = this.#questions.get(key)?.answer;
    return new Promise((resolve) => (answer ? resolve(answer) : this.#listeners.set(key, resolve)));
  }

  noteMessage(position: Position, text: string): void {
    const message: Message = text.endsWith('}') ? JSON.parse(text) : { type: 'garbage', id: 'unreadable' };
    this.#chronicle.count(`sent: ${message.type}`);
    this.#questions.set(formatPosition(position), { position, message });
    for (const [index, boot] of ((message.boots ?? []) as Message[]).entries()) {
      const inner = { ...position, index };
      this.#questions.set(formatPosition(inner), { position: inner, message: boot });
    }
  }

  noteCommit({ sequence, time, arrivals }: Commit, workloads: Iterable<WorkloadEntity>): void {
    this.#commitTimes.set(sequence, time);
    for (const { workload, id, arrival } of workloads)
      if (arrival > this.#arrivals) this.#founders.add(JSON.stringify([workload, id]));
    this.#arrivals = arrivals;
  }

  noteDeadLetter({ position }: DeadLetter): void {
    this.#deadLetters.add(position);
  }

  noteResult(result: Result): void {
    const { status, position, reason } = result;
    const fail = (rule: string, what: string): void =>
      this.#chronicle.fail(rule, `${what}: ${JSON.stringify(result)}`);
    this.#chronicle.count(`results: ${status}`);
    if (!this.#commitTimes.has(result.sequence)) fail('durability', 'no commit holds this result');
    if (WITH_REASON.includes(status) && !reason?.message) fail('reason', 'it gives no reason');
    if (position === undefined) return;
    const question = this.#questions.get(position);
    if (!question || question.answer) {
      fail('once', question ? 'a second answer' : 'an answer to nothing');
      return;
    }
    question.answer = result;
    if (status === 'invalid' && !this.#deadLetters.has(position))
      fail('dead-letter', 'it has no dead letter');
    if (status !== 'invalid' && question.position.topic === 'requests') {
      if (this.#overtook(question.position, result)) fail('order', 'a later request was answered first');
      if (this.#actsAgain(result)) fail('once', 'a repeated id took effect again');
      if (this.#isPartial(question.message, result)) fail('all-or-none', 'a boot was placed in part');
    }
    this.#listeners.get(position)?.(result);
  }

  #overtook(position: Position, { workload }: Result): boolean {
    if (workload === undefined) return false;
    const key = JSON.stringify([position.partition, workload]);
    const { offset = -1, index = 0 } = this.#latest.get(key) ?? {};
    this.#latest.set(key, position);
    return (offset - position.offset || index - (position.index ?? 0)) > 0;
  }

  #actsAgain({ workload, id, repeat, dryRun, sequence }: Result): boolean {
    if (repeat) this.#chronicle.count('results: repeat');
    if (repeat || dryRun) return false;
    const key = JSON.stringify([workload, id]);
    const time = this.#commitTimes.get(sequence) ?? 0;
    const previous = this.#effects.get(key) ?? Number.NEGATIVE_INFINITY;
    this.#effects.set(key, time);
    return time - previous <= REMEMBERED_MS;
  }

  /** Only for the boot that made the workload. A later one is answered with what is left of it. */
  #isPartial({ count = 1 }: Message, { workload, id, status, placements }: Result): boolean {
    const isFounder = this.#founders.delete(JSON.stringify([workload, id]));
    return isFounder && status === 'placed' && placements?.length !== count;
  }
}
