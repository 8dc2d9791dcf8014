import { logFieldsOf, type ResultBody } from '@berth/api';
import {
  type Context,
  randomId,
  retryForever,
  runAtOnce,
  runInSlices,
  runUntilFirstExit,
  type Steps,
} from '@berth/base';
import type { Plugins } from '@berth/engine';
import {
  type Checkpoint,
  COMMIT_KEY,
  ledgerRecord,
  type SnapshotPointer,
  STATE_INPUTS,
  type StateInput,
  type StateStore,
} from '@berth/state';
import {
  BufferedReader,
  CommitQueue,
  type ConsumerMembership,
  type Lease,
  type Log,
  type LogSlice,
  type LogWriter,
  type OutgoingRecord,
  untilLeaseLost,
  type View,
} from '@berth/transport';
import { SnapshotWriter } from './snapshot-writer.ts';
import { StateMachine, type Step } from './state-machine.ts';
import { type FailedWork, WorkError } from './transaction/failed-work.ts';
import { type EncodedChange, encodeChange, forEachInSteps } from './view/encoded-change.ts';
import { ViewPublisher } from './view/view-publisher.ts';

export interface LeaderTermDeps {
  readonly log: Log;
  readonly view: View;
  readonly idleMs: number;
  readonly maxBlockingMs: number;
  readonly snapshotAfterRecords: number;
  readonly plugins: Plugins;
  readonly state: StateStore;
  readonly writer: LogWriter;
  readonly membership: ConsumerMembership;
  readonly lease: Lease;
  readonly failedWork: FailedWork;
  readonly onCommit: (results: readonly ResultBody[], durationMs: number) => void;
}

/** The leader's state, for the metrics. It may be a few commits ahead of the ledger. */
export interface LeaderStats {
  readonly state: StateStore;
  /** The next offset to read in each input. */
  readonly positions: Readonly<Record<StateInput, number>>;
  readonly viewStaleMs: number;
  readonly isViewTooLarge: boolean;
  /** The timers that threw, and are set aside. */
  readonly failedTimers: number;
}

/**
 * One term as the leader. In a loop it polls the inputs and steps the state machine. Each step is committed in the
 * background while the next ones run, so nothing may leave this process on the strength of the state alone.
 */
export class LeaderTerm {
  /** Whether its last read of the inputs succeeded. */
  reachable = true;
  readonly #deps: LeaderTermDeps;
  readonly #context: Context;
  readonly #stateMachine: StateMachine;
  readonly #publisher: ViewPublisher;
  readonly #commits: CommitQueue;
  readonly #snapshots: SnapshotWriter;
  /** The sequence of the last step. Undefined while a step is half done. */
  #sequence: number | undefined;
  /** Undefined while the state may have uncommitted changes. */
  #checkpoint: Checkpoint | undefined;

  constructor(deps: LeaderTermDeps, context: Context) {
    const { state, view, membership, failedWork, idleMs, plugins } = deps;
    this.#deps = deps;
    this.#context = context;
    this.#commits = new CommitQueue(deps.writer, context.clock);
    const ledger = state.commit?.ledger ?? randomId(context);
    this.#stateMachine = new StateMachine(state, { ledger, failedWork, idleMs, plugins }, context.clock.now());
    const onWritten = (snapshot: SnapshotPointer): void => {
      this.#stateMachine.snapshot = snapshot;
    };
    this.#snapshots = new SnapshotWriter(
      {
        state,
        log: deps.log,
        isMidStep: () => this.#sequence === undefined,
        afterRecords: deps.snapshotAfterRecords,
        onWritten,
      },
      context,
    );
    this.#publisher = new ViewPublisher(
      {
        fleet: state.fleet,
        log: deps.log,
        view,
        idleMs,
        confirmLeadership: (signal) => membership.lease(signal),
        newGeneration: () => randomId(context),
      },
      context,
    );
  }

  get stats(): LeaderStats {
    const viewStaleMs = Math.max(0, this.#context.clock.now() - this.#publisher.currentAt);
    const { state, failedWork } = this.#deps;
    return {
      state,
      positions: this.#stateMachine.positions,
      viewStaleMs,
      isViewTooLarge: this.#publisher.isTooLarge,
      failedTimers: failedWork.timerCount,
    };
  }

  /**
   * Resolves when the lease is lost or the service stops, with a checkpoint if the state matches the last commit.
   * Rejects when a commit fails.
   */
  async serve(onActive: () => void): Promise<Checkpoint | undefined> {
    runAtOnce(this.#commit(this.#stateMachine.takeOver(this.#context.clock.now())));
    await this.#commits.run(AbortSignal.abort());
    onActive();
    await runUntilFirstExit(this.#context, [
      (context) => this.#process(context),
      ({ signal }) => this.#commits.run(signal),
      (context) => this.#publisher.publish(context),
      (context) => this.#snapshots.run(context),
      ({ signal }) => untilLeaseLost(this.#deps.lease, signal),
    ]);
    // This is safe without the lease: it writes committed state, and only to a view that no successor has written to.
    await this.#publisher.flush();
    return this.#checkpoint;
  }

  async #process(context: Context): Promise<never> {
    const { log } = this.#deps;
    const { clock, signal } = context;
    const reader = new BufferedReader(log.reader(), clock);
    const poll = (): Promise<LogSlice[]> => {
      const cursors = STATE_INPUTS.map((topic) => ({
        topic,
        partition: 0,
        offset: this.#stateMachine.positions[topic],
      }));
      return reader.poll(cursors, this.#stateMachine.maxWaitMs(clock.now()), signal);
    };
    const onFailure = (): void => {
      this.reachable = false;
    };
    try {
      for (;;) {
        const slices = await retryForever(log.name, poll, context, onFailure);
        this.reachable = true;
        signal.throwIfAborted();
        await runInSlices(this.#step(slices), context, { onPause: () => this.#onHalfDone() });
        await this.#commits.untilRoom(signal);
        await this.#publisher.waitIfLagging(signal);
      }
    } finally {
      await reader.close();
    }
  }

  *#step(slices: readonly LogSlice[]): Steps {
    const { logger, clock } = this.#context;
    for (const { topic, expired } of slices) {
      if (expired > 0) logger.error({ topic, expired }, 'records expired before they were read');
    }
    try {
      const start = clock.now();
      const step = yield* this.#stateMachine.step(slices, start, () => clock.now() - start > this.#deps.maxBlockingMs);
      if (step) yield* this.#commit(step);
    } catch (error) {
      this.#onHalfDone();
      if (error instanceof WorkError) logger.error({ err: error.cause }, error.message);
      throw error;
    }
  }

  /** A step has paused or thrown, so the state has changes that belong to no commit. */
  #onHalfDone(): void {
    [this.#sequence, this.#checkpoint] = [undefined, undefined];
    this.#publisher.onStepHalfDone();
  }

  *#commit({ changes, outputs, results, commit }: Step): Steps {
    const { clock } = this.#context;
    const start = clock.now();
    const records: OutgoingRecord[] = [...outputs];
    const entries: EncodedChange[] = [];
    yield* forEachInSteps(changes, ([key, change]) => entries.push(encodeChange(key, change)));
    for (const { key, value } of entries) records.push({ topic: 'ledger', key, value });
    records.push(ledgerRecord(COMMIT_KEY, commit));
    yield* this.#publisher.capture(entries, commit);
    [this.#sequence, this.#checkpoint] = [commit.sequence, undefined];
    this.#commits.add(records, (offset) => {
      if (commit.sequence === this.#sequence) this.#checkpoint = { state: this.#deps.state, offset };
      this.#publisher.onCommitted(commit.sequence, offset);
      this.#snapshots.onCommitted(offset);
      this.#deps.onCommit(results, Math.max(0, clock.now() - start));
      this.#logResults(outputs);
    });
  }

  #logResults(outputs: readonly OutgoingRecord[]): void {
    const { logger } = this.#context;
    if (!logger.isLevelEnabled('debug')) return;
    for (const { topic, value } of outputs)
      if (topic === 'results') logger.debug(logFieldsOf(JSON.parse(String(value))), 'answered');
  }
}
