import {
  type Command,
  decodeMessage,
  excerptOf,
  formatPosition,
  labelOf,
  type Parsed,
  type Position,
  type Reason,
  type ResultBody,
} from '@berth/api';
import type { Steps } from '@berth/base';
import type { Plugins } from '@berth/engine';
import { SpareRoom } from '@berth/engine';
import {
  archiveRecords,
  type Commit,
  decodeClaim,
  type SnapshotPointer,
  type StateInput,
  type StateStore,
  timeTaken,
} from '@berth/state';
import type { LogSlice, OutgoingRecord, TimedRecord } from '@berth/transport';
import { ClaimChecker, settleAsInvalid } from './claims/claim-protocol.ts';
import { applyCommand, type CommandContext } from './commands/apply-command.ts';
import { applyExternal } from './external/apply-external.ts';
import { Generations } from './external/generations.ts';
import { FleetApplier } from './fleet-apply/fleet-applier.ts';
import { FormatUpgrade } from './format-upgrade.ts';
import { HistoryRecorder } from './history/history-recorder.ts';
import { UsageMeter } from './history/usage-meter.ts';
import { RebalanceTracker } from './lifecycle/rebalance-tracker.ts';
import { applyReport } from './reports/apply-report.ts';
import { EarlyCapabilities } from './reports/early-capabilities.ts';
import { MachineIdentities } from './reports/machine-identities.ts';
import { Deadlines } from './timers/deadlines.ts';
import { DrainDeadlines } from './timers/drain-deadlines.ts';
import { EvacuationTimer } from './timers/evacuation.ts';
import { HeartbeatMonitor } from './timers/heartbeat-monitor.ts';
import { ShareMeter } from './timers/share-meter.ts';
import type { FailedWork } from './transaction/failed-work.ts';
import { Receipts } from './transaction/receipts.ts';
import { type Change, Transaction } from './transaction/transaction.ts';

/** Input that changes nothing, such as heartbeats, has its offset committed only this often. */
const IDLE_COMMIT_MS = 60_000;
/** A step that is later than this means that the process or the log stalled. Heartbeat timeouts skip the extra time. */
const MAX_STEP_DELAY_MS = 2000;
/** If no poll has included `reports` for this long, its broker counts as unreachable. */
const REPORTS_UNREACHABLE_MS = 5000;
const INTERNAL_ERROR: Reason = {
  code: 'invalid',
  message: 'Berth failed on this message; the log of placement-state has the cause',
};

/** The output of one step, which must be committed in one transaction. */
export interface Step {
  readonly changes: ReadonlyMap<string, Change>;
  readonly outputs: readonly OutgoingRecord[];
  readonly results: readonly ResultBody[];
  readonly commit: Commit;
}

export interface StateMachineOptions {
  readonly ledger: string;
  readonly idleMs: number;
  readonly plugins: Plugins;
  readonly failedWork: FailedWork;
}

/** Computes (state, input records, time) → (ledger changes, results). It is deterministic and does no I/O. */
export class StateMachine {
  readonly positions: Record<StateInput, number>;
  /** The next commit points to it. */
  snapshot: SnapshotPointer | undefined;
  readonly #state: StateStore;
  readonly #options: StateMachineOptions;
  readonly #heartbeats: HeartbeatMonitor;
  readonly #deadlines: Deadlines;
  readonly #drains: DrainDeadlines;
  readonly #evacuation: EvacuationTimer;
  readonly #shares: ShareMeter;
  readonly #receipts: Receipts;
  readonly #earlyCapabilities: EarlyCapabilities;
  readonly #machines: MachineIdentities;
  readonly #claims: ClaimChecker;
  readonly #commandContext: CommandContext;
  readonly #fleetApplier: FleetApplier;
  readonly #upgrade: FormatUpgrade;
  readonly #history: HistoryRecorder;
  readonly #usage: UsageMeter;
  readonly #rebalances: RebalanceTracker;
  readonly #generations: Generations;
  /** Never decreases, even if the system clock does. */
  #time: number;
  #lastClock: number;
  #reportsReadAt = Number.NEGATIVE_INFINITY;
  /** Undefined until the first step, which runs at once so that the heartbeat clock starts. */
  #isCaughtUpOnReports: boolean | undefined;

  constructor(state: StateStore, options: StateMachineOptions, now: number) {
    this.#state = state;
    this.#options = options;
    this.positions = { reports: 0, commands: 0, claims: 0, ...state.commit?.positions };
    this.snapshot = state.commit?.snapshot;
    this.#time = Math.max(now, state.commit?.time ?? now);
    this.#lastClock = now;
    this.#upgrade = new FormatUpgrade(state.fleet);
    this.#history = new HistoryRecorder(state.fleet);
    this.#usage = new UsageMeter(state.fleet);
    this.#rebalances = new RebalanceTracker(state.fleet);
    this.#generations = new Generations(state.fleet);
    this.#heartbeats = new HeartbeatMonitor(state.fleet, options.failedWork);
    this.#evacuation = new EvacuationTimer(state.fleet, this.#heartbeats, options.failedWork);
    this.#drains = new DrainDeadlines(state.fleet, options.failedWork);
    this.#shares = new ShareMeter(options.failedWork);
    this.#receipts = new Receipts(state, this.#time);
    this.#earlyCapabilities = new EarlyCapabilities(state, this.#time);
    this.#machines = new MachineIdentities(state.fleet);
    this.#claims = new ClaimChecker(this.#receipts, this.positions.claims);
    this.#commandContext = { plugins: options.plugins, early: this.#earlyCapabilities, machines: this.#machines };
    this.#fleetApplier = new FleetApplier(this.#commandContext, this.#heartbeats, this.#history);
    this.#deadlines = new Deadlines(state, this.#receipts, options.failedWork);
  }

  /** How long the next step may wait for input. */
  maxWaitMs(now: number): number {
    if (this.#isCaughtUpOnReports === undefined || !this.#upgrade.isDone) return 0;
    const { next, nextMove } = this.#deadlines;
    const reportTimeouts = this.#isCaughtUpOnReports
      ? [nextMove - now, this.#drains.next - now, this.#heartbeats.nextInMs, this.#evacuation.nextInMs]
      : [];
    return Math.ceil(
      Math.max(0, Math.min(this.#options.idleMs, next - now, this.#shares.next - now, ...reportTimeouts)),
    );
  }

  /** The commit that starts a leader term. It takes no input. */
  takeOver(now: number): Step {
    const transaction = this.#begin(now, () => false);
    this.#upgrade.continue(transaction);
    return this.#finish(transaction);
  }

  /**
   * Returns undefined if there is nothing worth committing. Once `isOutOfTime`, it leaves the rest to the next step.
   * It yields only within a command that concerns many hosts, which must be in one transaction however long it takes,
   * and while it plans spare room.
   */
  *step(slices: readonly LogSlice[], now: number, isOutOfTime = (): boolean => false): Steps<Step | undefined> {
    if (!this.#upgrade.isDone) return this.takeOver(now);
    this.#trackReportLag(slices, now);
    const transaction = this.#begin(now, isOutOfTime);
    this.#deadlines.expire(transaction);
    this.#rebalances.flush(transaction);
    yield* this.#consume(slices, transaction);
    transaction.flushSettledOffsets();
    // Check heartbeat and move timeouts only when caught up on reports, or our own lag would mark hosts down.
    if (this.#isCaughtUpOnReports) {
      transaction.extendLimit();
      this.#heartbeats.expire(transaction);
      this.#evacuation.expire(transaction);
      this.#deadlines.expireMoves(transaction);
      this.#drains.expire(transaction);
    }
    this.#rebalances.flush(transaction);
    transaction.extendLimit();
    this.#shares.record(transaction);
    this.#receipts.flush(transaction);
    return this.#isWorthCommitting(transaction) ? this.#finish(transaction) : undefined;
  }

  #trackReportLag(slices: readonly LogSlice[], now: number): void {
    const expectedMs = this.maxWaitMs(this.#lastClock) + MAX_STEP_DELAY_MS;
    const reports = slices.find(({ topic }) => topic === 'reports');
    if (reports) this.#reportsReadAt = now;
    this.#isCaughtUpOnReports =
      now - this.#reportsReadAt <= REPORTS_UNREACHABLE_MS && (reports?.caughtUp ?? this.#isCaughtUpOnReports);
    if (this.#isCaughtUpOnReports) this.#heartbeats.advance(Math.max(0, Math.min(now - this.#lastClock, expectedMs)));
    this.#lastClock = now;
  }

  #begin(now: number, isOutOfTime: () => boolean): Transaction {
    this.#time = Math.max(this.#time, now);
    this.#state.fleet.forgetInstanceObjects();
    const onChange = (key: string, change: Change): void => {
      this.#deadlines.onChange(key, change);
      this.#heartbeats.onChange(change);
      this.#evacuation.onChange(change);
      this.#drains.onChange(change, this.#time);
      this.#machines.onChange(change);
      this.#earlyCapabilities.onChange(key, change, this.#time);
      this.#history.onChange(change, this.#time);
      this.#usage.onChange(change);
      this.#rebalances.onChange(change);
      this.#generations.onChange(change);
    };
    return new Transaction(this.#state, this.#time, onChange, isOutOfTime, this.#history.onResult.bind(this.#history));
  }

  /** Takes one record from each topic in turn, so that no topic starves another when the transaction fills up. */
  *#consume(slices: readonly LogSlice[], transaction: Transaction): Steps {
    const longest = Math.max(0, ...slices.map(({ records }) => records.length));
    let index = 0;
    for (; index < longest && (index === 0 || !transaction.isFull); index++) {
      for (const { topic, records } of slices) {
        const record = records[index];
        if (record) yield* this.#applyRecord(topic as StateInput, record, transaction);
      }
    }
    for (const { topic, records, next } of slices) {
      this.positions[topic as StateInput] = records[index]?.offset ?? next;
      if (topic === 'reports' && index < records.length) this.#isCaughtUpOnReports = false;
    }
  }

  *#applyRecord(topic: StateInput, record: TimedRecord, transaction: Transaction): Steps {
    const position = { topic, partition: 0, offset: record.offset };
    const poisoned = this.#options.failedWork.hasRecord(position);
    // Without a result, it is a message that can't be applied.
    const answer = (parsed: Parsed<unknown>, result?: ResultBody): void => {
      const label = parsed.ok ? labelOf(parsed.message) : parsed.label;
      const { status, reason } = result ?? { status: 'invalid', reason: parsed.ok ? INTERNAL_ERROR : parsed.reason };
      if (status === 'invalid' && reason)
        transaction.deadLetter(label, position, reason, record.key, excerptOf(record.value));
      else if (result) transaction.answer(label, position, result);
    };
    try {
      if (topic === 'reports') {
        const report = decodeMessage(topic, record.value);
        if (report.ok) this.#history.setMessage(report.message);
        const isUsable = report.ok && !poisoned;
        const result = isUsable
          ? applyReport(report.message, this.#heartbeats, this.#earlyCapabilities, this.#machines, transaction)
          : undefined;
        if (result || !isUsable) answer(report, result);
      } else if (topic === 'commands') {
        const command = decodeMessage(topic, record.value);
        if (command.ok) this.#history.setMessage(command.message);
        if (!command.ok || poisoned) answer(command);
        else answer(command, yield* this.#applyCommand(command.message, position, record, transaction));
      } else {
        // Checking a claim would do this too, but in one step.
        while (SpareRoom.of(this.#state.fleet).step()) yield;
        const claim = decodeClaim(record.value);
        if (claim.ok && 'request' in claim.message) this.#history.setMessage(claim.message.request);
        if (claim.ok && claim.message.type === 'step') this.#history.setRebalance(claim.message.rebalance);
        if (claim.ok && !poisoned) this.#claims.process(claim.message, record.offset, transaction);
        else if (claim.ok && 'source' in claim.message) settleAsInvalid(claim.message, INTERNAL_ERROR, transaction);
        else answer(claim);
      }
      this.#machines.dropResolved(transaction);
      this.#generations.flush(transaction);
      transaction.flushNotifications();
      this.#history.setMessage(undefined);
      this.#rebalances.flush(transaction);
    } catch (error) {
      throw this.#options.failedWork.addRecord(position, error);
    }
  }

  #applyCommand(
    command: Command,
    position: Position,
    record: TimedRecord,
    transaction: Transaction,
  ): Steps<ResultBody> {
    const takenAt = timeTaken(record, transaction.time);
    const apply = this.#dispatch(command, command.id ?? formatPosition(position), takenAt, transaction);
    return this.#receipts.applyOnceInSteps(command, takenAt, transaction, apply);
  }

  *#dispatch(command: Command, id: string, takenAt: number, transaction: Transaction): Steps<ResultBody> {
    if (command.type === 'fleet.apply') return yield* this.#fleetApplier.apply(command, transaction);
    if (command.type !== 'external.apply') return yield* applyCommand(command, id, this.#commandContext, transaction);
    const result = applyExternal(command, id, takenAt, transaction);
    this.#generations.discard();
    return result;
  }

  #isWorthCommitting({ changes, outputs, time }: Transaction): boolean {
    const { commit } = this.#state;
    // A scheduler learns that its claim was rejected only from the committed position, so that must be written.
    if (!commit || changes.size > 0 || outputs.length > 0 || this.positions.claims > commit.positions.claims)
      return true;
    if (this.snapshot !== commit.snapshot || this.#usage.isDue(time)) return true;
    const hasRead =
      this.positions.reports > commit.positions.reports || this.positions.commands > commit.positions.commands;
    return hasRead && time - commit.time >= IDLE_COMMIT_MS;
  }

  #finish({ sequence, time, changes, outputs, results, claimsIssued, arrivals }: Transaction): Step {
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
      entities: this.#state.size,
      snapshot: this.snapshot,
    };
    this.#state.commit = commit;
    outputs.push(
      ...archiveRecords('history', this.#history.takeLines()),
      ...archiveRecords('usage', this.#usage.takeLines(time)),
    );
    return { changes, outputs, results, commit };
  }
}
