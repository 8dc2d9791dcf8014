import { canonicalJson, formatPosition, JSON_TOPICS, type Position } from '@berth/api';
import { Auditor } from '@berth/audit';
import type { Log, LogRecord, TimedRecord } from '@berth/transport';
import { behavioursIn } from './behaviours.ts';
import { ExternalChecker } from './external-checker.ts';
import { ResultChecker } from './result-checker.ts';
import type { RunRecorder } from './run-recorder.ts';

const POLL_WAIT_MS = 3_600_000;

/** Reads every topic without delays or faults, and checks the invariants after each commit. */
export class InvariantChecker {
  readonly auditor = new Auditor();
  readonly results: ResultChecker;
  readonly external: ExternalChecker;
  readonly #recorder: RunRecorder;

  constructor(recorder: RunRecorder) {
    this.#recorder = recorder;
    this.results = new ResultChecker(recorder);
    this.external = new ExternalChecker(this.auditor, recorder);
  }

  async watch(log: Log): Promise<never> {
    // Read `results` last, so that each result is seen after its message and after its commit.
    const topics = [...JSON_TOPICS.filter((topic) => topic !== 'results'), 'results'] as const;
    let cursors: Position[] = [];
    for (const topic of topics)
      for (const partition of (await log.endOffsets(topic)).keys()) cursors.push({ topic, partition, offset: 0 });
    const reader = log.reader();
    const { signal } = new AbortController();
    for (;;) {
      const slices = await reader.poll(cursors, POLL_WAIT_MS, signal);
      for (const { topic, partition, records } of slices)
        for (const record of records) this.#onRecord({ topic, partition, offset: record.offset }, record);
      cursors = slices.map(({ topic, partition, next }) => ({ topic, partition, offset: next }));
    }
  }

  #onRecord(position: Position, record: TimedRecord): void {
    const { topic } = position;
    const text = String(record.value);
    if (this.#recorder.isTracing)
      this.#recorder.trace(`${formatPosition(position)} ${topic === 'ledger' ? describeLedgerRecord(record) : text}`);
    if (topic === 'commands') this.external.onMessage(position, text);
    if (topic === 'ledger') this.#audit(record);
    else if (topic === 'results') this.results.onResult(JSON.parse(text));
    else if (topic === 'dead-letters') this.results.onDeadLetter(JSON.parse(text));
    else if (topic === 'claims') this.#countClaim(JSON.parse(text));
    else this.results.onMessage(position, text, record.time);
  }

  #countClaim({ type, with: companions, evicts }: { type: string; with?: unknown[]; evicts?: unknown[] }): void {
    this.#recorder.count(`claims: ${type}`);
    if (companions?.length) this.#recorder.count(`claims: ${type} with its group`);
    if (evicts?.length) this.#recorder.count(`claims: ${type} that evicts`);
  }

  #audit(record: LogRecord): void {
    const { auditor } = this;
    const before = auditor.commit;
    for (const behaviour of record.value ? behavioursIn(JSON.parse(String(record.value)), auditor.state) : [])
      this.#recorder.count(behaviour);
    auditor.apply(record);
    if (!auditor.commit || auditor.commit === before) return;
    this.#recorder.count('commits');
    this.results.onCommit(auditor.commit, auditor.state.all('workload'));
    this.external.onCommit();
    for (const { rule, message } of auditor.brokenRules()) this.#recorder.fail(rule, message);
    if (!auditor.isExact) this.#recorder.fail('ledger', `commit ${auditor.commit.sequence} is not whole`);
  }
}

/** The order of an instance's fields, and so a snapshot's checksum, may depend on when garbage was collected. */
function describeLedgerRecord({ key, value }: LogRecord): string {
  if (!value) return `removed ${key}`;
  return canonicalJson(JSON.parse(String(value), (name, each) => (name === 'checksum' ? undefined : each)));
}
