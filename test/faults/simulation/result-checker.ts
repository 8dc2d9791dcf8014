import { type DeadLetter, formatPosition, type Position, type Result } from '@berth/api';
import { type Commit, type WorkloadEntity, workloadNameOf } from '@berth/state';
import type { RunRecorder } from './run-recorder.ts';
import type { Message } from './traffic.ts';

const IDEMPOTENCY_WINDOW_MS = 10 * 60 * 1000;
const WITH_REASON = ['refused', 'waiting', 'invalid', 'evicted'];

interface SentMessage {
  readonly position: Position;
  readonly message: Message;
  /** When the log took it. */
  readonly time: number;
  result?: Result;
}

/**
 * Checks the results against the guarantees made to callers: one result for each message, in order, with a reason, and
 * all or none of a boot.
 */
export class ResultChecker {
  readonly #recorder: RunRecorder;
  readonly #sent = new Map<string, SentMessage>();
  readonly #deadLetters = new Set<string>();
  readonly #commitTimes = new Map<number | undefined, number>();
  /** By workload name: the requests that were answered. */
  readonly #answered = new Map<string, SentMessage[]>();
  /** By `requestKeyOf`: when the request last took effect. */
  readonly #effects = new Map<string, number>();
  /** By `requestKeyOf`: the boots that created a workload and have no result yet. */
  readonly #creatingBoots = new Set<string>();
  #arrivals = 0;
  readonly #listeners = new Map<string, (result: Result) => void>();

  constructor(recorder: RunRecorder) {
    this.#recorder = recorder;
  }

  /** The positions of the messages that should have a result but have none yet. */
  get unanswered(): string[] {
    const needsResult = ({ position, message }: SentMessage): boolean => {
      if (position.index === undefined) return position.topic !== 'reports' || message.id !== undefined;
      return this.#sent.get(formatPosition({ ...position, index: undefined }))?.result?.status === 'applied';
    };
    return [...this.#sent].flatMap(([key, sent]) => (!sent.result && needsResult(sent) ? key : []));
  }

  resultFor(position: Position): Promise<Result> {
    const key = formatPosition(position);
    const result = this.#sent.get(key)?.result;
    return new Promise((resolve) => (result ? resolve(result) : this.#listeners.set(key, resolve)));
  }

  onMessage(position: Position, text: string, time: number): void {
    const message: Message = text.endsWith('}') ? JSON.parse(text) : { type: 'garbage', id: 'unreadable' };
    this.#recorder.count(`sent: ${message.type}`);
    this.#sent.set(formatPosition(position), { position, message, time });
    for (const [index, boot] of ((message.boots ?? []) as Message[]).entries()) {
      const inner = { ...position, index };
      this.#sent.set(formatPosition(inner), { position: inner, message: boot, time });
    }
  }

  onCommit({ sequence, time, arrivals }: Commit, workloads: Iterable<WorkloadEntity>): void {
    this.#commitTimes.set(sequence, time);
    for (const { workload, id, arrival, definition } of workloads)
      if (arrival > this.#arrivals)
        this.#creatingBoots.add(requestKeyOf({ tenant: definition.tenant, workload: workloadNameOf(workload), id }));
    this.#arrivals = arrivals;
  }

  onDeadLetter({ position }: DeadLetter): void {
    this.#deadLetters.add(position);
  }

  onResult(result: Result): void {
    const { status, position, reason } = result;
    const fail = (rule: string, what: string): void => this.#recorder.fail(rule, `${what}: ${JSON.stringify(result)}`);
    this.#recorder.count(`results: ${status}`);
    if (!this.#commitTimes.has(result.sequence)) fail('durability', 'no commit holds this result');
    if (WITH_REASON.includes(status) && !reason?.message) fail('reason', 'it gives no reason');
    if (JSON.stringify(result).includes('\\u001f')) fail('names', "it shows a workload's key");
    if (Date.parse(String(result.time)) !== this.#commitTimes.get(result.sequence))
      fail('time', 'its commit has another');
    if (reason) this.#recorder.count(`reasons: ${reason.code}`);
    if (reason?.message.includes('within its quota')) this.#recorder.count('a quota taken back');
    if (reason?.message.includes('needed for a booking')) this.#recorder.count('a booking that evicts');
    if (position === undefined) return;
    const sent = this.#sent.get(position);
    if (!sent || sent.result) {
      fail('once', sent ? 'a second answer' : 'an answer to nothing');
      return;
    }
    sent.result = result;
    this.#countEffects(sent.message, result);
    if (status === 'invalid' && !this.#deadLetters.has(position)) fail('dead-letter', 'it has no dead letter');
    if (status !== 'invalid' && sent.position.topic === 'requests') {
      if (this.#isOutOfOrder(sent, result)) fail('order', 'a later request was answered first');
      if (result.repeat && result.workload && !this.#effects.has(requestKeyOf(result)))
        fail('once', 'its tenant had not used that id');
      if (this.#tookEffectTwice(result)) fail('once', 'a repeated id took effect again');
      if (this.#isPartial(sent.message, result)) fail('all-or-none', 'a boot was placed in part');
    }
    this.#listeners.get(position)?.(result);
  }

  #countEffects({ type, providers, durationSeconds }: Message, { status, evicts, warnings }: Result): void {
    if (type === 'resize' && evicts) this.#recorder.count('a resize that evicts');
    if (type === 'update' && durationSeconds && status === 'placed') this.#recorder.count('a new duration');
    if (type === 'instance.stopped' && !warnings) this.#recorder.count('a confirmed stop');
    if (type === 'provider.set' && providers && status === 'applied')
      this.#recorder.count('a change of several providers');
  }

  /** Two tenants' requests for one name are for two workloads. One without a tenant may be for either. */
  #isOutOfOrder(sent: SentMessage, { workload }: Result): boolean {
    if (workload === undefined) return false;
    const { position, time, message } = sent;
    const isLater = (other: SentMessage): boolean =>
      other.time > time ||
      (other.position.partition === position.partition &&
        (other.position.offset - position.offset || (other.position.index ?? 0) - (position.index ?? 0)) > 0);
    const answered = this.#answered.get(workload) ?? [];
    this.#answered.set(workload, [...answered, sent]);
    return answered
      .filter(({ message: { tenant } }) => !tenant || !message.tenant || tenant === message.tenant)
      .some(isLater);
  }

  #tookEffectTwice(result: Result): boolean {
    const { repeat, dryRun, sequence } = result;
    if (repeat) this.#recorder.count('results: repeat');
    if (repeat || dryRun) return false;
    const key = requestKeyOf(result);
    const time = this.#commitTimes.get(sequence) ?? 0;
    const previous = this.#effects.get(key) ?? Number.NEGATIVE_INFINITY;
    this.#effects.set(key, time);
    return time - previous <= IDEMPOTENCY_WINDOW_MS;
  }

  /** Applies only to the boot that created the workload. A later boot's result lists only the instances that remain. */
  #isPartial({ count = 1 }: Message, result: Result): boolean {
    const isCreatingBoot = this.#creatingBoots.delete(requestKeyOf(result));
    return isCreatingBoot && result.status === 'placed' && result.placements?.length !== count;
  }
}

function requestKeyOf({ tenant, workload, id }: Pick<Result, 'tenant' | 'workload' | 'id'>): string {
  return JSON.stringify([tenant, workload, id]);
}
