// What is recorded of a host's load, and of the moves that make it out of date.
import type { Load, Policy, ReportOf } from '@berth/api';
import {
  type ClaimedPlace,
  type InstanceEntity,
  isCool,
  isHot,
  type LoadEntity,
  loadOf,
  MIN_LOAD_CHANGE,
  type Provider,
  reportedLoadOf,
} from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** A heartbeat is taken to include a move that ended this long before it. */
const SETTLING_MS = 60_000;
/** For how long a host is marked as relieved, and an instance as moved for load. */
const RELIEVED_HOST_MS = 3_600_000;
const MOVED_INSTANCE_MS = 7 * 86_400_000;
const RECORDED_FIELDS = ['cpu', 'memory', 'ioOps', 'hotSince', 'movedAt', 'relievedAt'] as const;

export function setLoad(provider: string, fields: Partial<LoadEntity>, transaction: Transaction): void {
  const { cpu, memory, ioOps, hotSince, movedAt, relievedAt } = fields;
  const entity: LoadEntity = { type: 'load', provider, cpu, memory, ioOps, hotSince, movedAt, relievedAt };
  if ((cpu ?? memory ?? ioOps) === undefined) transaction.remove(entity);
  else transaction.put(entity);
}

/** Fields that a heartbeat leaves out keep their last reported values. */
export function recordHeartbeat(
  report: ReportOf<'provider.heartbeat'>,
  root: Provider,
  transaction: Transaction,
): void {
  const { time, fleet } = transaction;
  const known: Partial<LoadEntity> = root.load ?? {};
  const unlessOlder = (at: number | undefined, ms: number): number | undefined =>
    at !== undefined && time - at < ms ? at : undefined;
  const movedAt = unlessOlder(known.movedAt, SETTLING_MS);
  const reported = { cpu: report.load?.cpu ?? known.cpu, memory: report.load?.memory ?? known.memory };
  const load = movedAt !== known.movedAt || isWorthWriting(known, reported, fleet.policy) ? reported : known;
  const hotSince = known.hotSince ?? (isHot(load, fleet.policy) ? time : undefined);
  const next = {
    cpu: load.cpu,
    memory: load.memory,
    ioOps: (report.ioOps ?? known.ioOps) || undefined,
    hotSince: movedAt === undefined && !isCool(load, fleet.policy) ? hotSince : undefined,
    movedAt,
    relievedAt: unlessOlder(known.relievedAt, RELIEVED_HOST_MS),
  };
  if (RECORDED_FIELDS.some((field) => next[field] !== known[field])) setLoad(root.name, next, transaction);
}

function isWorthWriting(before: Load, after: Load, policy: Policy): boolean {
  const { maxLoad = Number.POSITIVE_INFINITY, autoRebalance } = policy;
  const moved = (kind: keyof Load): boolean => Math.abs((after[kind] ?? 0) - (before[kind] ?? 0)) >= MIN_LOAD_CHANGE;
  const crosses = (test: typeof isHot): boolean => test(before, policy) !== test(after, policy);
  if (moved('cpu') || moved('memory') || loadOf(before) > maxLoad !== loadOf(after) > maxLoad) return true;
  return autoRebalance && (crosses(isHot) || crosses(isCool));
}

/** Heartbeats lag behind a move, so until a later one the load of neither host is known. */
export function outdateLoads(from: string, to: ClaimedPlace, transaction: Transaction): void {
  const { time, fleet } = transaction;
  for (const name of from === to.host ? [] : [from, to.host]) {
    const provider = fleet.provider(name);
    if (!provider || !reportedLoadOf(provider)) continue;
    const relievedAt = name === to.relieves ? time : provider.load?.relievedAt;
    setLoad(name, { ...provider.load, hotSince: undefined, movedAt: time, relievedAt }, transaction);
  }
}

/** When the instance may be moved for load like any other again. */
export function reliefExpiryTime({ relieves, claimedAt }: InstanceEntity): number {
  return relieves === undefined ? Number.POSITIVE_INFINITY : claimedAt + MOVED_INSTANCE_MS;
}
