import {
  type CapacityDocument,
  countOf,
  type Definition,
  type Proposal,
  type Reason,
} from '@berth/contracts';
import { type Engine, suppliersOf } from '@berth/engine';
import {
  drawsOf,
  type Fleet,
  type Host,
  type Needs,
  needsOf,
  objectionTo,
  type Provider,
  roomIn,
  Trial,
  verify,
} from '@berth/fleet';
import { commonestFirst } from './overview.ts';

/** Instances that are placed one by one, and those that one host is credited with. */
const MOST_PLACED = 10_000;
const MOST_ON_A_HOST = 10_000;

const CUT_SHORT: Reason = {
  code: 'search-limit',
  message: 'the count stopped at its bound, so there may be more room',
};

/** Boots the shape again and again on a trial. Each is taken to be running before the next, so it counts as no I/O. */
export function capacityFor(definition: Definition, fleet: Fleet, engine: Engine): CapacityDocument {
  const needs = needsOf(definition);
  const objection = objectionTo(needs, fleet);
  if (objection) return { fits: 0, hosts: 0, runsOutFirst: [], reason: objection };
  const count = countOf(definition);
  return Trial.run(fleet, (trial) => {
    const takers = new Set<string>();
    let fits = 0;
    for (const host of fleet.hosts.values()) {
      const taken = hasNoChoice(host, needs) ? fill(host, needs, trial, engine) : 0;
      if (taken > 0) takers.add(host.name);
      fits += taken;
    }
    for (let placed = 0; placed < MOST_PLACED; placed += count) {
      const proposals = engine.find(needs, count);
      if (!proposals) return { fits, hosts: takers.size, ...whyNoMore(needs, count, fleet, engine) };
      for (const proposal of proposals) {
        trial.hold({ ...proposal, state: 'running' }, needs.memberships);
        takers.add(proposal.host);
      }
      fits++;
    }
    return { fits, atLeast: true, hosts: takers.size, runsOutFirst: [], reason: CUT_SHORT };
  });
}

/** Whether the host takes each boot in the same way, and whatever the other hosts do. */
function hasNoChoice(host: Host, { definition, demands, memberships }: Needs): boolean {
  if (countOf(definition) > 1 || memberships.some(({ soft }) => !soft)) return false;
  return demands.every((demand) => {
    const suppliers = suppliersOf(host, demand);
    return suppliers.length === demand.count && suppliers.every(({ root }) => root === host.root);
  });
}

/** Holds as many as the host takes. Its resources give an upper bound, and halving finds any rule's lower one. */
function fill(host: Host, needs: Needs, trial: Trial, engine: Engine): number {
  const { fleet } = trial;
  const [proposal] = engine.find({ ...needs, to: [host.name] }, 1) ?? [];
  if (!proposal) return 0;
  const occupant = { ...proposal, state: 'running' } as const;
  const takes = (times: number): boolean =>
    Trial.quietly(fleet, (before) => {
      before.holdMany(occupant, times - 1);
      return verify(proposal, needs, fleet) === undefined;
    });
  let [least, most] = [1, copiesIn(proposal, needs, fleet)];
  for (let guess = most; least < most; guess = Math.ceil((least + most) / 2)) {
    if (takes(guess)) least = guess;
    else most = guess - 1;
  }
  trial.holdMany(occupant, least);
  return least;
}

function copiesIn({ allocations }: Proposal, needs: Needs, fleet: Fleet): number {
  const copies = drawsOf(allocations).map(([name, resourceClass, amount]) =>
    Math.floor(roomIn(fleet.provider(name) as Provider, resourceClass, needs) / amount),
  );
  return Math.min(MOST_ON_A_HOST, ...copies);
}

function whyNoMore(
  needs: Needs,
  count: number,
  fleet: Fleet,
  engine: Engine,
): Pick<CapacityDocument, 'atLeast' | 'runsOutFirst' | 'reason'> {
  const reason = engine.explain(needs, count);
  const bottlenecks = [...fleet.hosts.values()].flatMap((host) => engine.bottleneckOn(host, needs) ?? []);
  return {
    atLeast: reason.code === 'search-limit' || undefined,
    runsOutFirst: commonestFirst(bottlenecks).map(([what, hosts]) => ({ what, hosts })),
    reason,
  };
}
