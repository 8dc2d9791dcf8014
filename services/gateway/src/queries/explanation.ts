import type { ExplanationDocument, ExplanationQuery, HostEvaluation, Reason } from '@berth/api';
import { canSeeWorkload, type Principal } from '@berth/base/principal';
import type { Engine } from '@berth/engine';
import {
  type Consumer,
  type Fleet,
  type Host,
  instanceNumbersOf,
  lookUpWorkload,
  mustLeave,
  type Needs,
  statusOf,
  suggesterFor,
  TentativeChanges,
  taskOf,
  type Workload,
} from '@berth/state';
import { evaluationVisibleTo } from '../access/tenant-view.ts';
import { NotFound } from '../http/http-error.ts';
import { notesOn } from './explanation-notes.ts';
import { workloadIn } from './lists.ts';

const MAX_ALTERNATIVES = 3;

/**
 * Evaluates one instance as if it were placed now: on its current host, on the host in the query, and on the best
 * alternatives. A placed instance is tentatively removed first, so that it does not compete with itself.
 */
export function explanationOf(
  name: string,
  query: ExplanationQuery,
  principal: Principal,
  fleet: Fleet,
  engine: Engine,
): ExplanationDocument {
  const workload = workloadIn(lookUpWorkload({ workload: name, tenant: principal.tenant ?? query.tenant }, fleet));
  if (!workload || !canSeeWorkload(principal, workload.entity.definition)) throw new NotFound('workload', name);
  const asked = query.host === undefined ? undefined : hostNamed(query.host, fleet, principal.tenant);
  const instance = query.instance ?? defaultInstanceOf(workload);
  const placed = workload.instances.get(instance);
  const consumer = placed ?? [...workload.waits.values()].find(({ instances }) => instances.includes(instance));
  if (!consumer) throw new NotFound('instance', String(instance), ` in workload ${name}`);
  const needs = { ...taskOf(consumer, fleet).needs, sourceHost: undefined };
  const excludedHosts = [...(needs.excludedHosts ?? []), ...bookedHostOf(consumer, instance)];
  const header = { workload: name, status: statusOf(workload), instance, notes: notesOn(consumer, fleet, principal) };
  const reason = reasonOf(consumer, fleet, engine);
  const evaluate = (host: Host): HostEvaluation => evaluationVisibleTo(principal, engine.evaluateHost(host, needs));
  return TentativeChanges.whatIf(fleet, (tentative) => {
    const currentHost = placed && fleet.hosts.get(placed.host);
    if (placed) tentative.remove([placed]);
    return {
      ...header,
      placed: currentHost && evaluate(currentHost),
      asked: asked && evaluate(asked),
      alternatives: alternativesFor({ ...needs, excludedHosts, sourceHost: currentHost?.name }, fleet, engine),
      reason,
    };
  });
}

function bookedHostOf(consumer: Consumer, instance: number): string[] {
  if (consumer.type !== 'wait' || consumer.startAt === undefined) return [];
  const place = consumer.reservation?.places[consumer.instances.indexOf(instance)];
  return place ? [place.host] : [];
}

/** Why it waits, or why it can't move although it must. */
function reasonOf(consumer: Consumer, fleet: Fleet, engine: Engine): Reason | undefined {
  // If capacity has just been freed, the instance fits but is not placed yet. The stored reason is shown until it is.
  if (consumer.type === 'wait' && consumer.startAt !== undefined)
    return consumer.reservation ? undefined : consumer.reason;
  if (consumer.type === 'wait') return engine.explainConsumer(consumer) ?? consumer.reason;
  return !consumer.move && mustLeave(consumer, fleet) ? engine.explainConsumer(consumer) : undefined;
}

/** The first waiting instance, or else the first instance. */
function defaultInstanceOf(workload: Workload): number {
  const numbers = instanceNumbersOf(workload);
  return numbers.find((number) => !workload.instances.has(number)) ?? numbers[0] ?? 0;
}

function hostNamed(name: string, fleet: Fleet, tenant?: string): Host {
  const host = fleet.hosts.get(name);
  if (host) return host;
  throw new NotFound('provider', name, ` that is a host${suggesterFor(tenant, fleet)(name, fleet.hosts.keys())}`);
}

function alternativesFor(needs: Needs, fleet: Fleet, engine: Engine): HostEvaluation[] {
  const evaluations: HostEvaluation[] = [];
  while (evaluations.length < MAX_ALTERNATIVES) {
    const excluded = [...(needs.excludedHosts ?? []), ...evaluations.map(({ host }) => host)];
    const [next] = engine.find({ ...needs, excludedHosts: excluded }, 1) ?? [];
    if (!next) break;
    evaluations.push(engine.evaluateHost(hostNamed(next.host, fleet), needs));
  }
  return evaluations;
}
