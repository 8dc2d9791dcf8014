import {
  applied,
  type CommandOf,
  type FleetChange,
  formatCount,
  keyOf,
  LIMITS,
  labelOf,
  type ResultBody,
  refused,
} from '@berth/api';
import type { Steps } from '@berth/base';
import { LRUCache } from 'lru-cache';
import type { CommandContext } from '../commands/apply-command.ts';
import type { HistoryRecorder } from '../history/history-recorder.ts';
import type { HeartbeatMonitor } from '../timers/heartbeat-monitor.ts';
import { watchForViolations } from '../transaction/new-violations.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { applyFleetChanges, type ChangeOutcome } from './fleet-changes.ts';

const MAX_WARNINGS = 20;

/** Applies `fleet.apply`: all of its changes in one commit, or none. */
export class FleetApplier {
  /** The earlier parts of commands, as JSON. They are not in the ledger, so a new leader has none. */
  readonly #parts = new LRUCache<string, string>({
    max: 1000,
    maxSize: 2 * LIMITS.fleetParts * LIMITS.messageBytes,
    sizeCalculation: (text) => text.length,
  });
  readonly #context: CommandContext;
  readonly #heartbeats: HeartbeatMonitor;
  readonly #history: HistoryRecorder;

  constructor(context: CommandContext, heartbeats: HeartbeatMonitor, history: HistoryRecorder) {
    this.#context = context;
    this.#heartbeats = heartbeats;
    this.#history = history;
  }

  *apply(command: CommandOf<'fleet.apply'>, transaction: Transaction): Steps<ResultBody> {
    const { of = '', number = 1, count = 1 } = command.part ?? {};
    if (number < count) {
      this.#parts.set(`${number} ${of}`, JSON.stringify(command.changes));
      return applied([`nothing changes until part ${count}`]);
    }
    let changes = command.changes;
    for (let earlier = count - 1; earlier > 0; earlier--) {
      const text = this.#parts.get(`${earlier} ${of}`);
      if (!text) return refused('conflict', `part ${earlier} is missing, as after a takeover, so nothing has changed`);
      this.#parts.delete(`${earlier} ${of}`);
      changes = (JSON.parse(text) as FleetChange[]).concat(changes);
      yield;
    }
    return yield* this.#applyWhole({ ...command, changes }, transaction);
  }

  *#applyWhole(command: CommandOf<'fleet.apply'>, transaction: Transaction): Steps<ResultBody> {
    const { changes } = command;
    const { fleet } = transaction;
    const watch = yield* watchForViolations([...fleet.hosts.values(), ...fleet.pools.values()], fleet);
    const hasFailed = ({ status }: ChangeOutcome): boolean => status !== 'applied';
    const steps = applyFleetChanges(command, this.#context, transaction);
    const outcomes = yield* transaction.undoIf(steps, (all) => all.some(hasFailed));
    const failed = outcomes.findIndex(hasFailed);
    const { status, reason } = outcomes[failed] ?? {};
    if (status && reason) {
      const message = `${describe(changes[failed] as FleetChange)}: ${reason.message}; nothing has changed`;
      return { status, reason: { ...reason, message } };
    }
    const warnings: string[] = yield* watch;
    for (const [index, change] of changes.entries()) {
      const { skipped, isNew, warnings: own = [] } = outcomes[index] as ChangeOutcome;
      for (const text of skipped ? [`skipped, as ${skipped}`] : own) warnings.push(`${describe(change)}: ${text}`);
      if (skipped) continue;
      this.#history.onFleetChange(change, isNew, transaction.time);
      if (change.type === 'provider.inventory') this.#heartbeats.followTimeout(change.provider, transaction);
      yield;
    }
    const others = warnings.splice(MAX_WARNINGS).length;
    return applied(others > 0 ? [...warnings, `and ${formatCount(others, 'other warning')}`] : warnings);
  }
}

function describe(change: FleetChange): string {
  const label = labelOf(change);
  return [change.type, keyOf(label) ?? label.tenant].filter(Boolean).join(' ');
}
