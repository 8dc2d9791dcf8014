// The places that the search tries for one instance, best first.
import {
  type Departures,
  type Host,
  moverOf,
  type Needs,
  numaNodesOf,
  type Pick,
  type Proposal,
  type Provider,
  picksOf,
  proposalOf,
  type Task,
  usesProvider,
} from '@berth/state';
import { furtherNodesOf } from '../costs/numa-nodes.ts';
import type { PlacementsAndVictims } from '../preemption/preemptor.ts';
import { scopeOf } from '../providers/numa-division.ts';
import type { Placer } from './placer.ts';

/** How many choices of devices and pools are tried on one host. */
const MAX_CHOICES_PER_HOST = 4;

/** One instance of a task, or all of them if the task is placed by itself. */
export interface Step {
  readonly task: Task;
  readonly count: number;
  readonly departures: Departures;
  readonly mayEvict: boolean;
  /** The hosts where it has been tried in vain. */
  readonly tried: string[];
}

/**
 * An instance that only gives up a device or a pool stays on its host if it can, and one that has a reservation goes
 * there if it can. `within` limits the hosts. Hosts with free capacity come before those that need victims.
 */
export function* choicesFor(
  step: Step,
  within: readonly Host[] | undefined,
  placer: Placer,
): Generator<PlacementsAndVictims> {
  const { task, mayEvict, count, tried } = step;
  const { sourceHost, targetHosts } = task.needs;
  const names = within?.map(({ name }) => name).filter((name) => targetHosts?.includes(name) ?? true) ?? targetHosts;
  const only = (name: string | undefined): string[] =>
    name !== undefined && (names?.includes(name) ?? true) ? [name] : [];
  const own = only(sourceHost === undefined ? moverOf(task)?.host : undefined);
  const { places = [], blockers = 0 } = moverOf(task)?.reservation ?? {};
  const reserved = only(places[0]?.host).some((name) => !tried.includes(name)) && onReservedSuppliers(step, placer);
  if (reserved) yield { placements: [reserved], victims: [] };
  const rounds: Array<[hosts: readonly string[] | undefined, mayEvict: boolean]> = [
    [only(places[0]?.host), mayEvict && blockers > 0],
    [own, false],
    [names, mayEvict],
    [mayEvict ? own : [], true],
  ];
  for (const [hosts, evicts] of rounds) {
    if (hosts?.length === 0) continue;
    const isOnSameHost = own.length > 0 && hosts !== names && hosts?.[0] === own[0];
    const find = (overrides: Partial<Needs>, withVictims: boolean): PlacementsAndVictims | undefined =>
      findFor(step, overrides, isOnSameHost, withVictims, placer);
    const next = (): PlacementsAndVictims | undefined => find({ targetHosts: hosts }, evicts);
    for (let found = next(); found; found = next()) {
      yield found;
      if (count > 1) return;
      const first = found.placements[0] as Proposal;
      if (found.victims.length === 0) yield* withOtherSuppliers(first, task.needs, (needs) => find(needs, false));
      tried.push(first.host);
    }
  }
}

/** The engine would choose the devices anew, and might take one that is reserved for a later move of the same plan. */
function onReservedSuppliers({ task, departures }: Step, { fleet }: Placer): Proposal | undefined {
  const place = moverOf(task)?.reservation?.places[0];
  const host = place?.suppliers && fleet.hosts.get(place.host);
  const picks = host && picksOf({ ...place, instance: 0 }, task.needs, host);
  const proposal = picks && proposalOf(0, host, picks);
  return proposal && departures.allFit(task, [proposal]) ? proposal : undefined;
}

function findFor(
  { task, count, departures, tried }: Step,
  overrides: Partial<Needs>,
  isOnSameHost: boolean,
  mayEvict: boolean,
  placer: Placer,
): PlacementsAndVictims | undefined {
  const { needs } = task;
  const excludedHosts = tried.length > 0 ? [...(needs.excludedHosts ?? []), ...tried] : needs.excludedHosts;
  const sourceHost = isOnSameHost ? undefined : moverOf(task)?.host;
  const found = departures.whileLeaving(task, isOnSameHost, () =>
    placer.find({ ...needs, excludedHosts, sourceHost, ...overrides }, count, mayEvict),
  );
  if (!found || !isOnSameHost) return found;
  return { ...found, placements: found.placements.map((each) => keepingDevices(each, task, departures, placer)) };
}

/** Further choices on the same host, each without one more of the devices and pools chosen so far. */
function* withOtherSuppliers(
  first: Proposal,
  needs: Needs,
  find: (overrides: Partial<Needs>) => PlacementsAndVictims | undefined,
): Generator<PlacementsAndVictims> {
  const without = (avoids: readonly string[]): PlacementsAndVictims | undefined => {
    const demands = needs.demands.map((demand) => ({ ...demand, avoids: [...(demand.avoids ?? []), ...avoids] }));
    const subtrees = needs.subtrees.map((members) => members.flatMap(({ index }) => demands[index] ?? []));
    return find({ demands, subtrees, targetHosts: [first.host] });
  };
  const avoided: string[] = [];
  const suppliers = new Set(Object.keys(first.allocations));
  for (const name of suppliers) {
    if (avoided.length + 1 === MAX_CHOICES_PER_HOST) return;
    const found = name === first.host ? undefined : without([...avoided, name]);
    if (!found) continue;
    yield found;
    avoided.push(name);
    for (const other of Object.keys(found.placements[0]?.allocations ?? {})) suppliers.add(other);
  }
}

/** A move within one host goes back to each provider that the instance has now, wherever that adds no NUMA node. */
function keepingDevices(proposal: Proposal, task: Task, departures: Departures, { fleet }: Placer): Proposal {
  const host = fleet.hosts.get(proposal.host) as Host;
  const source = moverOf(task) ?? proposal;
  const current = host.providers.filter(({ name }) => usesProvider(source, name));
  const found = picksOf(proposal, task.needs, host) ?? [];
  const goingBackTo = (providers: readonly Provider[]): Pick[] => {
    let picks = found;
    for (const [index, { demand, provider }] of found.entries()) {
      if (providers.includes(provider)) continue;
      const swaps = providers.map((kept) => picks.with(index, { demand, provider: kept }));
      picks = swaps.find((swap) => departures.allFit(task, [proposalOf(0, host, swap)])) ?? picks;
    }
    return picks;
  };
  const anywhere = goingBackTo(current);
  if (furtherNodesOf(anywhere) <= furtherNodesOf(found)) return proposalOf(0, host, anywhere);
  const nodes = [...numaNodesOf(found.map(({ provider }) => provider))];
  return proposalOf(0, host, goingBackTo(scopeOf(nodes, current).providers));
}
