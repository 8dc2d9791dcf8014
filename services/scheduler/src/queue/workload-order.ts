// The order of one workload's requests. They may be on several partitions, because clients differ in their
// partitioners, a record needs no key, and partitions can be added.

import { workloadOf } from '@berth/api';
import { getOrInsert, groupBy } from '@berth/base';
import type { Fleet } from '@berth/state';
import { lookUpWorkload } from '@berth/state';
import type { PendingRequest } from './pending-request.ts';

/** A sender's clock is believed only this far, so that a wrong one can't move a request far back. */
export const MAX_SEND_DELAY_MS = 1000;

/**
 * Holds each workload's unsettled requests, of all partitions, and lets one at a time be decided. Tenants that use the
 * same name don't wait for each other, except while a request without a tenant may mean any of their workloads.
 */
export class WorkloadOrder {
  /** In the order in which they were read. */
  readonly #byName = new Map<string, PendingRequest[]>();
  readonly #beingDecided = new Set<PendingRequest>();

  add(name: string, pending: PendingRequest): void {
    getOrInsert(this.#byName, name, () => []).push(pending);
  }

  remove(name: string, pending: PendingRequest): void {
    const requests = this.#byName.get(name) ?? [];
    requests.splice(requests.indexOf(pending), 1);
    if (requests.length === 0) this.#byName.delete(name);
    this.#beingDecided.delete(pending);
  }

  /** Takes the requests whose turn has come, now that this one has become active or has been removed. */
  takeNext(name: string, changed: PendingRequest): PendingRequest[] {
    const requests = this.#byName.get(name);
    if (!requests) return [];
    const next: PendingRequest[] = [];
    for (const sequence of sequencesAffected(requests, tenantOf(changed))) {
      const first = firstOf(sequence);
      if (!first?.isActive || sequence.some((other) => this.#beingDecided.has(other))) continue;
      this.#beingDecided.add(first);
      next.push(first);
    }
    return next;
  }
}

function sequencesAffected(
  requests: readonly PendingRequest[],
  tenant: string | undefined,
): Iterable<readonly PendingRequest[]> {
  if (requests.length === 1 || requests.some((pending) => tenantOf(pending) === undefined)) return [requests];
  return tenant === undefined
    ? groupBy(requests, tenantOf).values()
    : [requests.filter((each) => tenantOf(each) === tenant)];
}

function tenantOf({ parsed }: PendingRequest): string | undefined {
  return parsed.ok ? parsed.message.tenant : undefined;
}

export function requestedNameOf({ parsed }: PendingRequest): string | undefined {
  return parsed.ok ? workloadOf(parsed.message) : undefined;
}

/**
 * Whether the workload's name is not the request's key. A client spreads such requests over the partitions, which may
 * take them in another order than that in which they were sent.
 */
export function isUnkeyed(pending: PendingRequest): boolean {
  const workload = requestedNameOf(pending);
  return workload !== undefined && pending.source.index === undefined && pending.record.key?.toString() !== workload;
}

/** Whether it boots a workload that exists, or changes one that doesn't, as if it had overtaken another request. */
export function seemsPremature(pending: PendingRequest, fleet: Fleet): boolean {
  const { parsed } = pending;
  if (!parsed.ok || !('workload' in parsed.message)) return false;
  const { workload, reason } = lookUpWorkload(parsed.message, fleet);
  return !reason && (parsed.message.type === 'boot') === (workload !== undefined);
}

/**
 * Offsets decide within a partition, and `compare` among partitions. Both depend only on the records, so all schedulers
 * agree, and no two wait for each other.
 */
function firstOf(requests: readonly PendingRequest[]): PendingRequest | undefined {
  if (requests.length === 1) return requests[0];
  const heads = new Map<number, PendingRequest>();
  for (const pending of requests) getOrInsert(heads, pending.source.partition, () => pending);
  return [...heads.values()].sort(compare)[0];
}

function compare(a: PendingRequest, b: PendingRequest): number {
  return (
    orderingTimeOf(a) - orderingTimeOf(b) ||
    a.source.sentAt - b.source.sentAt ||
    typeRankOf(a) - typeRankOf(b) ||
    a.source.partition - b.source.partition
  );
}

export function orderingTimeOf(pending: PendingRequest): number {
  const { time, sentAt } = pending.source;
  return isUnkeyed(pending) ? Math.min(time, Math.max(sentAt, time - MAX_SEND_DELAY_MS)) : time;
}

/** Within one millisecond a boot goes first and a release last, so that no workload outlives its release. */
function typeRankOf({ parsed }: PendingRequest): number {
  const type = parsed.ok && parsed.message.type;
  return Number(type === 'release') - Number(type === 'boot');
}
