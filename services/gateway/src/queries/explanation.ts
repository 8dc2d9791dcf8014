import { didYouMean, type ExplanationDocument, type ExplanationQuery, type HostEvaluation } from '@berth/api';
import type { Engine } from '@berth/engine';
import {
  type Fleet,
  type Host,
  instanceNumbersOf,
  type Needs,
  needsOfRelocation,
  needsOfWait,
  statusOf,
  TentativeChanges,
  type Workload,
} from '@berth/state';
import { NotFound } from '../http/http-error.ts';

const MAX_ALTERNATIVES = 3;

/**
 * Evaluates one instance as if it were placed now: on its current host, on the host in the query, and on the best
 * alternatives. A placed instance is tentatively removed first, so that it does not compete with itself.
 */
export function explanationOf(
  name: string,
  query: ExplanationQuery,
  fleet: Fleet,
  engine: Engine,
): ExplanationDocument {
  const workload = fleet.workload(name);
  if (!workload) throw new NotFound('workload', name);
  const asked = query.host === undefined ? undefined : hostNamed(query.host, fleet);
  const instance = query.instance ?? defaultInstanceOf(workload);
  const header = { workload: name, status: statusOf(workload), instance };
  const evaluate = (needs: Needs, currentHost?: Host): ExplanationDocument => ({
    ...header,
    placed: currentHost && engine.evaluateHost(currentHost, needs),
    asked: asked && engine.evaluateHost(asked, needs),
    alternatives: alternativesFor({ ...needs, sourceHost: currentHost?.name }, fleet, engine),
  });

  const placed = workload.instances.get(instance);
  if (placed) {
    return TentativeChanges.whatIf(fleet, (tentative) => {
      tentative.remove([placed]);
      return evaluate(needsOfRelocation(placed, workload.entity.definition), fleet.hosts.get(placed.host));
    });
  }
  const wait = [...workload.waits.values()].find(({ instances }) => instances.includes(instance));
  if (!wait) throw new NotFound('instance', String(instance), ` in workload ${name}`);
  const needs = needsOfWait(wait, workload.entity);
  const decision = engine.findOrExplain(needs, wait.instances.length);
  // If capacity has just been freed, the instance fits but is not placed yet. The stored reason is shown until it is.
  return { ...evaluate(needs), reason: 'reason' in decision ? decision.reason : wait.reason };
}

/** The first waiting instance, or else the first instance. */
function defaultInstanceOf(workload: Workload): number {
  const numbers = instanceNumbersOf(workload);
  return numbers.find((number) => !workload.instances.has(number)) ?? numbers[0] ?? 0;
}

function hostNamed(name: string, fleet: Fleet): Host {
  const host = fleet.hosts.get(name);
  if (host) return host;
  throw new NotFound('provider', name, ` that is a host${didYouMean(name, fleet.hosts.keys())}`);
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
