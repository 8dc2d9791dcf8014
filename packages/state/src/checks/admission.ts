// Whether a tenant may have more. Schedulers ask before they search, and placement-state asks again before it commits.

import { type Definition, isPreemptibleWork, type Reason } from '@berth/api';
import { sumOf } from '@berth/base';
import type { AdmissionRequest, AdmissionRule } from '../constraints/sharing-rules.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { pendingBookingOf, type Workload } from '../fleet/workload.ts';
import { amountsOfConsumer, useKindOf } from '../model/consumer-amounts.ts';
import type { Needs } from '../model/needs.ts';
import type { Consumer } from '../model/occupants.ts';
import { type Amounts, addAmounts, INSTANCES, type TenantAccount } from '../model/tenant-account.ts';
import { gangWaitsWith } from './gangs.ts';
import { endOf } from './request-needs.ts';
import type { Task } from './tasks.ts';

const NOTHING: Amounts = new Map();

const limitRule: AdmissionRule = {
  name: 'limit',
  refusal: (request, fleet) => firstExcess('limit', request, fleet),
};

/** What a tenant borrows must be possible to take back. */
const quotaRule: AdmissionRule = {
  name: 'quota',
  refusal: (request, fleet) => firstExcess('quota', request, fleet),
};

export const ADMISSION_RULES: readonly AdmissionRule[] = [limitRule, quotaRule];

/** The reason to refuse `count` new instances, if there is one. */
export function checkAdmission(needs: Needs, count: number, fleet: Fleet): Reason | undefined {
  if (admitsAll(needs.definition, fleet)) return undefined;
  const { definition, totals, startAt, endsAt } = needs;
  const added = count === 1 ? totals : addAmounts(new Map(), totals, count);
  const addedFixed = isPreemptibleWork(definition) ? NOTHING : added;
  return firstRefusal({ definition, added, addedFixed, startAt, endsAt }, fleet, true);
}

/** Only new instances, a boot that waits and instances that were preempted have yet to be admitted. */
export function checkAdmissionOfTask({ consumer, needs, instances }: Task, fleet: Fleet): Reason | undefined {
  if (consumer && useKindOf(consumer, needs.definition) !== 'waiting') return undefined;
  return checkAdmission(needs, instances.length, fleet);
}

/** For a gang, that is all of its waits together. */
export function isAdmitted(consumer: Consumer, fleet: Fleet): boolean {
  const definition = fleet.definitionOf(consumer.workload) ?? {};
  if (admitsAll(definition, fleet) || consumer.type === 'instance') return true;
  const added = new Map<string, number>();
  for (const wait of [consumer, ...gangWaitsWith(consumer, fleet)])
    if (useKindOf(wait, definition) === 'waiting') addAmounts(added, amountsOfConsumer(wait, definition));
  const endsAt = fleet.endTimes.get(consumer.workload) ?? endOf(definition, fleet.time);
  return !checkAddition({ definition, added, endsAt }, fleet);
}

/** By default, all that it adds is fixed unless the definition is preemptible. */
export function checkAddition(
  addition: Omit<AdmissionRequest, 'addedFixed'> & Partial<AdmissionRequest>,
  fleet: Fleet,
  asksPlugins = true,
): Reason | undefined {
  const { definition, added, addedFixed = isPreemptibleWork(definition) ? NOTHING : added } = addition;
  return firstRefusal({ ...addition, added: classesIn(added), addedFixed: classesIn(addedFixed) }, fleet, asksPlugins);
}

function firstRefusal(request: AdmissionRequest, fleet: Fleet, asksPlugins: boolean): Reason | undefined {
  if (request.added.size + request.addedFixed.size === 0) return undefined;
  let message: string | undefined;
  for (const rule of ADMISSION_RULES) message ??= rule.refusal(request, fleet);
  for (const rule of asksPlugins ? fleet.sharingRules.admissions : []) message ??= rule.refusal(request, fleet);
  return message === undefined ? undefined : { code: 'over-quota', message };
}

export function admitsAll({ tenant }: Definition, { tenants, sharingRules }: Fleet): boolean {
  return sharingRules.admissions.length === 0 && !tenants.competitorFor(tenant).settings;
}

function classesIn(amounts: Amounts): Amounts {
  const classes = new Map<string, number>();
  for (const [name, amount] of amounts) if (name !== INSTANCES && amount > 0) classes.set(name, amount);
  return classes;
}

/** A limit binds all that is admitted, and a quota the part of it that is fixed. */
type Bound = 'limit' | 'quota';

function firstExcess(bound: Bound, request: AdmissionRequest, fleet: Fleet): string | undefined {
  const own = fleet.tenants.competitorFor(request.definition.tenant);
  for (let account: TenantAccount | undefined = own; account; account = account.parent) {
    for (const [resourceClass, amount] of bound === 'limit' ? request.added : request.addedFixed) {
      const max = account[bound].get(resourceClass);
      if (max === undefined) continue;
      const now =
        bound === 'limit'
          ? account.amountOf('placed', resourceClass) + account.amountOf('restarting', resourceClass)
          : account.amountOf('fixed', resourceClass);
      const booked = account.amountOf('booked', resourceClass);
      if (now + booked + amount <= max) continue;
      const isTimed = booked > 0 || request.startAt !== undefined;
      const peak = isTimed ? peakOf(now, timelineOf(account, bound, resourceClass, fleet), request) : { used: now };
      if (peak.used + amount > max)
        return describeExcess({
          bound,
          account,
          isOwn: account === own && own.children.size === 0,
          resourceClass,
          amount,
          ...peak,
        });
    }
  }
  return undefined;
}

type Timeline = Array<readonly [time: number, change: number]>;

/** How the account's use will change as bookings start and durations end. At one time, the ends come first. */
function timelineOf(account: TenantAccount, bound: Bound, resourceClass: string, fleet: Fleet): Timeline {
  const timeline: Timeline = [];
  for (const key of account.subtree.flatMap(({ timed }) => [...timed])) {
    const workload = fleet.workload(key) as Workload;
    const { definition } = workload.entity;
    if (bound === 'quota' && isPreemptibleWork(definition)) continue;
    // What is preempted, or about to be, has given up its part already.
    const granted = [...workload.instances.values(), ...workload.waits.values()].filter(
      (each) => fleet.isCounted(each) && useKindOf(each, definition) !== 'waiting',
    );
    const amount = sumOf(granted, (each) => amountsOfConsumer(each, definition).get(resourceClass) ?? 0);
    const startAt = pendingBookingOf(workload)?.startAt;
    if (startAt !== undefined) timeline.push([startAt, amount]);
    timeline.push([workload.entity.endsAt as number, -amount]);
  }
  return timeline.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
}

/** The highest use during the request's own time, and when that is, unless it is now. */
function peakOf(now: number, timeline: Timeline, request: AdmissionRequest): { used: number; time?: number } {
  const { startAt = Number.NEGATIVE_INFINITY, endsAt = Number.POSITIVE_INFINITY } = request;
  let used = now;
  let peak = { used, time: request.startAt };
  for (const [time, change] of timeline) {
    if (time >= endsAt) break;
    used += change;
    if (time <= startAt) peak.used = used;
    else if (used > peak.used) peak = { used, time };
  }
  return peak;
}

interface Excess {
  readonly bound: Bound;
  readonly account: TenantAccount;
  readonly isOwn: boolean;
  readonly resourceClass: string;
  readonly amount: number;
  readonly used: number;
  readonly time?: number;
}

/** The tenant reads this, so it shows neither the name nor the figures of an account that covers other tenants. */
function describeExcess({ bound, account, isOwn, resourceClass, amount, used, time }: Excess): string {
  const asked = `${amount} more ${resourceClass}`;
  const rule = bound === 'limit' ? '' : '; what is booked or not preemptible must fit in the quota';
  if (!isOwn) return `${asked} would pass the ${bound} that it shares with other tenants${rule}`;
  const restarting = bound === 'limit' && time === undefined ? account.amountOf('restarting', resourceClass) : 0;
  const use =
    (bound === 'limit' ? `${used}` : `${used} that can't be preempted`) +
    (time === undefined ? '' : ` at ${new Date(time).toISOString()}`) +
    (restarting > 0 ? `, counting ${restarting} that wait to restart` : '');
  const max = account[bound].get(resourceClass);
  return `${asked} would pass the ${bound} of tenant ${account.name}, which is ${max}: it has ${use}${rule}`;
}
