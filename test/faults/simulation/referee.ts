import { Auditor } from '@berth/audit';
import { formatPosition, type Position, TOPICS } from '@berth/contracts';
import type { Log, LogRecord } from '@berth/log';
import { Answers } from './answers.ts';
import type { Chronicle } from './chronicle.ts';

const LONG_MS = 3_600_000;

/** Reads every topic with no delay and no fault, and checks the invariants after each commit. */
export class Referee {
  readonly auditor = new Auditor();
  readonly answers: Answers;
  readonly #chronicle: Chronicle;

  constructor(chronicle: Chronicle) {
    this.#chronicle = chronicle;
    this.answers = new Answers(chronicle);
  }

  async watch(log: Log): Promise<never> {
    // Inputs come before the results that answer them, and so does the commit that holds a result.
    const topics = [...TOPICS.filter((topic) => topic !== 'results'), 'results'] as const;
    let cursors: Position[] = [];
    for (const topic of topics)
      for (const partition of (await log.ends(topic)).keys()) cursors.push({ topic, partition, offset: 0 });
    const reader = log.reader();
    const { signal } = new AbortController();
    for (;;) {
      const slices = await reader.poll(cursors, LONG_MS, signal);
      for (const { topic, partition, records } of slices)
        for (const record of records) this.#take({ topic, partition, offset: record.offset }, record);
      cursors = slices.map(({ topic, partition, next }) => ({ topic, partition, offset: next }));
    }
  }

  #take(position: Position, record: LogRecord): void {
    const { topic } = position;
    const text = String(record.value);
    this.#chronicle.trace(`${formatPosition(position)} ${record.value ? text : `removed ${record.key}`}`);
    if (topic === 'ledger') this.#audit(record);
    else if (topic === 'results') this.answers.noteResult(JSON.parse(text));
    else if (topic === 'dead-letters') this.answers.noteDeadLetter(JSON.parse(text));
    else if (topic === 'claims') this.#chronicle.count(`claims: ${JSON.parse(text).type}`);
    else this.answers.noteMessage(position, text);
  }

  #audit(record: LogRecord): void {
    const { auditor } = this;
    const before = auditor.commit;
    auditor.take(record);
    if (!auditor.commit || auditor.commit === before) return;
    this.#chronicle.count('commits');
    this.answers.noteCommit(auditor.commit, auditor.register.all('workload'));
    for (const { rule, message } of auditor.violations()) this.#chronicle.fail(rule, message);
    if (!auditor.isExact) this.#chronicle.fail('ledger', `commit ${auditor.commit.sequence} is not whole`);
  }
}
