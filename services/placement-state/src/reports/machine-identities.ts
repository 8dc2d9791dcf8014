import { type Report, type ResultBody, refused } from '@berth/api';
import {
  type ConditionEntity,
  conflictDocument,
  type Fleet,
  type MachineConflict,
  type ProviderEntity,
  SetIndex,
} from '@berth/state';
import type { Change, Transaction } from '../transaction/transaction.ts';

const MAX_CONFLICTS_PER_HOST = 4;
const FORGET_AFTER_MS = 15 * 60_000;
/** A machine that goes on reporting causes a write only this often. */
const RENEW_AFTER_MS = 5 * 60_000;

type Sender = Pick<MachineConflict, 'provider' | 'machineId'>;

/** Keeps one machine to a host and one host to a machine, and records the machines that it refuses. */
export class MachineIdentities {
  readonly #fleet: Fleet;
  readonly #hostsByMachine = new Map<string, string>();
  /** By machine id: the hosts that store a conflict of that machine. */
  readonly #conflictsByMachine = new SetIndex<string>();
  /** The hosts whose conflicts a change may have resolved. */
  readonly #toReview = new Set<string>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    for (const { name, report } of fleet.hosts.values())
      if (report.machineId !== undefined) this.#hostsByMachine.set(report.machineId, name);
    for (const condition of fleet.conditions()) this.#index(condition, 1);
  }

  hostOf(machineId: string): string | undefined {
    return this.#hostsByMachine.get(machineId);
  }

  onChange({ before, after }: Change): void {
    if (before?.type === 'condition') this.#index(before, -1);
    if (after?.type === 'condition') this.#index(after, 1);
    const entity = after ?? before;
    if (entity?.type !== 'provider') return;
    const [was, is] = [before, after].map((each) => (each as ProviderEntity | undefined)?.machineId);
    if (was === is && before && after) return;
    if (was !== undefined && this.hostOf(was) === entity.provider) this.#hostsByMachine.delete(was);
    if (is !== undefined) this.#hostsByMachine.set(is, entity.provider);
    if (this.#conflictsByMachine.isEmpty) return;
    this.#toReview.add(entity.provider);
    for (const id of [was, is]) for (const host of this.#conflictsByMachine.get(id ?? '')) this.#toReview.add(host);
  }

  /** Refuses the report of a machine that is not the host's, and records that. */
  check({ type, provider: name, machineId }: Report, transaction: Transaction): ResultBody | undefined {
    if (machineId === undefined) return undefined;
    const root = this.#fleet.provider(name)?.root;
    // One agent may serve several hosts that were added by hand.
    const isAgentReport = type.startsWith('instance.') || type === 'provider.cleaned';
    if (isAgentReport && root && root.report?.machineId === undefined) return undefined;
    const sender = { provider: root?.name ?? name, machineId };
    const storedOn = this.#placeOfConflict(sender);
    if (storedOn === undefined) return undefined;
    const { message, command } = conflictDocument(this.#record(sender, storedOn, transaction), storedOn);
    return refused('conflict', `${message}; to accept that, run: ${command}`);
  }

  /** Call it after each message. */
  dropResolved(transaction: Transaction): void {
    if (this.#toReview.size === 0) return;
    for (const host of this.#toReview)
      keepConflicts(
        host,
        (each) => this.#placeOfConflict(each) === host && each.knownAs === this.hostOf(each.machineId),
        transaction,
      );
    this.#toReview.clear();
  }

  /** The host that stores the sender's conflict, or undefined if it has none. */
  #placeOfConflict({ provider, machineId }: Sender): string | undefined {
    const report = this.#fleet.provider(provider)?.report;
    if (report?.machineId === machineId) return undefined;
    const knownAs = this.hostOf(machineId);
    if (!report) return knownAs;
    return (report.machineId ?? knownAs) === undefined ? undefined : provider;
  }

  #record(sender: Sender, host: string, transaction: Transaction): MachineConflict {
    const { time } = transaction;
    const { conflicts = [] } = this.#fleet.provider(host)?.condition ?? {};
    const known = conflicts.find((each) => each.provider === sender.provider && each.machineId === sender.machineId);
    if (known && known.until - FORGET_AFTER_MS + RENEW_AFTER_MS > time) return known;
    const knownAs = this.hostOf(sender.machineId);
    const conflict = { ...sender, knownAs, since: known?.since ?? time, until: time + FORGET_AFTER_MS };
    const all = known ? conflicts.map((each) => (each === known ? conflict : each)) : [...conflicts, conflict];
    // Agents without an id depend on the conflicts over the host's own name, so the others don't crowd those out.
    const alike = all.filter(({ provider }) => (provider === host) === (sender.provider === host));
    if (alike.length <= MAX_CONFLICTS_PER_HOST) transaction.patchCondition(host, { conflicts: all });
    return conflict;
  }

  #index({ provider, conflicts = [] }: ConditionEntity, delta: 1 | -1): void {
    for (const { machineId } of conflicts) this.#conflictsByMachine.count(machineId, provider, delta);
  }
}

export function nextConflictTime({ conflicts = [] }: ConditionEntity): number {
  return Math.min(...conflicts.map(({ until }) => until));
}

export function keepConflicts(
  host: string,
  isKept: (conflict: MachineConflict) => boolean,
  transaction: Transaction,
): void {
  const kept = transaction.fleet.provider(host)?.condition.conflicts?.filter(isKept);
  if (kept) transaction.patchCondition(host, { conflicts: kept.length > 0 ? kept : undefined });
}
