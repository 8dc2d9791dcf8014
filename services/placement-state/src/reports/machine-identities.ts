import { applied, type Report, type ReportOf, type ResultBody, refused } from '@berth/api';
import {
  acceptedMachineOf,
  type ConditionEntity,
  conflictDocument,
  type Fleet,
  type MachineConflict,
  type Provider,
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
    if (after?.type === 'condition' && after.agentMachineId !== (before as ConditionEntity | undefined)?.agentMachineId)
      this.#toReview.add(after.provider);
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
  check(report: Report, transaction: Transaction): ResultBody | undefined {
    const { type, provider: name, machineId } = report;
    if (machineId === undefined) return undefined;
    const root = this.#fleet.provider(name)?.root;
    const isFromAgent = type.startsWith('instance.') || type === 'provider.cleaned' || type === 'provider.agent';
    const sender = { provider: root?.name ?? name, machineId };
    const storedOn = this.#placeOfConflict(sender, isFromAgent);
    if (storedOn === undefined) {
      if (type === 'provider.inventory') expireOtherNames(report, transaction);
      return undefined;
    }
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
  #placeOfConflict({ provider, machineId }: Sender, isFromAgent = false): string | undefined {
    const { report, condition } = this.#fleet.provider(provider) ?? {};
    if (report?.machineId === machineId) return undefined;
    const knownAs = this.hostOf(machineId);
    if (!report) return knownAs;
    if ((acceptedMachineOf(report, condition) ?? machineId) !== machineId) return provider;
    // The agent on one host may also serve others, whose inventories have no id.
    return knownAs === undefined || isFromAgent ? undefined : provider;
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

/** The machine uses its host's name, so its conflicts end after one timeout, unless it still uses another name too. */
function expireOtherNames(report: ReportOf<'provider.inventory'>, transaction: Transaction): void {
  const { provider, machineId, ttlSeconds = 0 } = report;
  const until = transaction.time + Math.ceil(ttlSeconds * 1000);
  const conflicts = transaction.fleet
    .provider(provider)
    ?.condition.conflicts?.map((each) =>
      each.machineId === machineId && each.until > until ? { ...each, until } : each,
    );
  if (conflicts) transaction.patchCondition(provider, { conflicts });
}

/** A host whose inventory has no id is the machine of its first agent. Call it for a sender that passed `check`. */
export function acceptAgent(machineId: string, { name, report }: Provider, transaction: Transaction): ResultBody {
  if (report?.shared) return refused('conflict', `${name} is not a host, so it has no agent`);
  if (report?.machineId === undefined) transaction.patchCondition(name, { agentMachineId: machineId });
  return applied();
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
