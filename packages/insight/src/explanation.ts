import { type ExplanationDocument, type ExplanationQuery, suggestion, type Verdict } from '@berth/contracts';
import type { Engine } from '@berth/engine';
import {
  type Fleet,
  type Host,
  type Needs,
  needsOfWait,
  needsToLeave,
  numbersOf,
  statusOf,
  Trial,
  type Workload,
} from '@berth/fleet';
import { Unknown } from './unknown.ts';

const MOST_ALTERNATIVES = 3;

export function explanationOf(
  name: string,
  query: ExplanationQuery,
  fleet: Fleet,
  engine: Engine,
): ExplanationDocument {
  const workload = fleet.workload(name);
  if (!workload) throw new Unknown('workload', name);
  const asked = query.host === undefined ? undefined : hostNamed(query.host, fleet);
  const instance = query.instance ?? mostTellingOf(workload);
  const heading = { workload: name, status: statusOf(workload), instance };
  const judge = (
    needs: Needs,
    home?: Host,
  ): Pick<ExplanationDocument, 'placed' | 'asked' | 'alternatives'> => ({
    placed: home && engine.verdictOn(home, needs),
    asked: asked && engine.verdictOn(asked, needs),
    alternatives: alternativesFor({ ...needs, leaving: home?.name }, fleet, engine),
  });

  const placed = workload.instances.get(instance);
  if (placed) {
    return Trial.run(fleet, (trial) => {
      trial.lift([placed]);
      return {
        ...heading,
        ...judge(needsToLeave(placed, workload.entity.definition), fleet.hosts.get(placed.host)),
      };
    });
  }
  const wait = [...workload.waits.values()].find(({ instances }) => instances.includes(instance));
  if (!wait) throw new Unknown('instance', String(instance), ` in workload ${name}`);
  const needs = needsOfWait(wait, workload.entity);
  const decision = engine.place(needs, wait.instances.length);
  // Room that has only just come free leaves no present reason, until a scheduler has placed it.
  return { ...heading, ...judge(needs), reason: 'reason' in decision ? decision.reason : wait.reason };
}

function mostTellingOf(workload: Workload): number {
  const numbers = numbersOf(workload);
  return numbers.find((number) => !workload.instances.has(number)) ?? numbers[0] ?? 0;
}

function hostNamed(name: string, fleet: Fleet): Host {
  const host = fleet.hosts.get(name);
  if (host) return host;
  throw new Unknown('provider', name, ` that is a host${suggestion(name, fleet.hosts.keys())}`);
}

function alternativesFor(needs: Needs, fleet: Fleet, engine: Engine): Verdict[] {
  const verdicts: Verdict[] = [];
  while (verdicts.length < MOST_ALTERNATIVES) {
    const shunned = [...(needs.shunned ?? []), ...verdicts.map(({ host }) => host)];
    const [next] = engine.find({ ...needs, shunned }, 1) ?? [];
    if (!next) break;
    verdicts.push(engine.verdictOn(hostNamed(next.host, fleet), needs));
  }
  return verdicts;
}
