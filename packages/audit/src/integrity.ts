import type { GroupRule } from '@berth/api';
import type { ClaimedPlace, Commit, InstanceEntity, WaitEntity, WorkloadEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { checkManaged } from './managed.ts';
import { groupKey, placesOf, type ReplayedState, treeOf } from './replayed-state.ts';
import { checkNames, checkParents } from './tenants.ts';

/** Claim ids are `c1`, `c2` and so on, in the order of issue. */
export function claimSerialOf({ claim }: ClaimedPlace): number {
  return Number(claim.slice(1));
}

/** Checks invariants that no command, report or policy may break. They need only the current state, not its history. */
export function checkIntegrity(state: ReplayedState, commit: Commit): Problem[] {
  return [
    ...Array.from(integrityProblems(state, commit), (message): Problem => ({ rule: 'integrity', message })),
    ...[...state.all('instance')].flatMap(checkFailedHosts),
    ...[...state.all('workload')].flatMap((workload) => checkCount(workload, state)),
    ...checkManaged(state),
    ...checkNames(state),
    ...checkParents(state),
  ];
}

/** An instance leaves a host when it fails there, and a move to such a host clears the list. */
function checkFailedHosts({ workload, instance, host, failedOn }: InstanceEntity): Problem[] {
  if (!failedOn?.includes(host)) return [];
  return [
    { rule: 'failed-host', message: `instance ${instance} of ${workload} is on ${host}, where it has just failed` },
  ];
}

function checkCount({ workload, definition: { count = 1 } }: WorkloadEntity, state: ReplayedState): Problem[] {
  const { length } = numbersOf(workload, state);
  if (length === count) return [];
  return [
    { rule: 'count', message: `${workload} has ${length} instances, and a count of ${count}`, wasOnceAllowed: true },
  ];
}

function numbersOf(workload: string, state: ReplayedState): number[] {
  return [
    ...state.instances.of(workload).map(({ instance }) => instance),
    ...state.waits.of(workload).flatMap(({ instances }) => instances),
  ];
}

function* integrityProblems(state: ReplayedState, commit: Commit): Generator<string> {
  const claimIds = new Set<string>();
  const rulesByGroup = new Map<string, string>();
  const hostsByMachine = new Map<string, string>();
  const pendingStops = new Set([...state.stopping].flatMap(({ stopping = [] }) => stopping.map(({ claim }) => claim)));
  for (const entity of state.entities.values()) {
    // A rebalance remembers the moves of workloads that are gone.
    if (entity.type === 'step' && entity.state !== 'pending' && entity.state !== 'moving') continue;
    if ('workload' in entity && !state.get('workload', entity.workload))
      yield `a record of the type ${entity.type} belongs to ${entity.workload}, which doesn't exist`;
    if (entity.type === 'workload') {
      yield* workloadProblems(entity, state);
      yield* groupProblems(entity, rulesByGroup);
    } else if (entity.type === 'instance') {
      for (const place of placesOf(entity)) {
        if (claimIds.has(place.claim)) yield `the claim ${place.claim} is held twice`;
        if (!(claimSerialOf(place) <= commit.claimsIssued)) yield `the claim ${place.claim} was never issued`;
        claimIds.add(place.claim);
        for (const claim of place.startsAfter ?? [])
          if (!pendingStops.has(claim))
            yield `the claim ${place.claim} starts after ${claim}, which no host is stopping`;
        yield* placeProblems(entity, place, state);
      }
    } else if (entity.type === 'wait') {
      yield* shareProblems(entity, state);
    } else if (entity.type === 'provider') {
      for (const { provider } of treeOf(entity))
        if (state.roots.of(provider)[0] !== entity) yield `${provider} is in two trees`;
      if (entity.machineId === undefined) continue;
      const twin = hostsByMachine.get(entity.machineId);
      if (twin !== undefined) yield `${twin} and ${entity.provider} are one machine`;
      hostsByMachine.set(entity.machineId, entity.provider);
    }
  }
}

function* workloadProblems({ workload }: WorkloadEntity, state: ReplayedState): Generator<string> {
  const numbers = numbersOf(workload, state);
  if (numbers.length === 0) yield `${workload} has no instances`;
  if (new Set(numbers).size < numbers.length) yield `${workload} has an instance twice`;
  if (state.instances.of(workload).length > 0 && state.waits.of(workload).some(({ whole }) => whole))
    yield `${workload} was placed in part`;
}

function* shareProblems({ workload, instances, shares }: WaitEntity, state: ReplayedState): Generator<string> {
  for (const pool of Object.keys(shares?.allocations ?? {})) {
    const subject = `instance ${instances[0]} of ${workload} keeps a share of ${pool}`;
    if (!state.roots.of(pool)[0]?.shared) yield `${subject}, which is no pool`;
    if (state.get('condition', pool)?.status === 'fenced') yield `${subject}, which is fenced`;
  }
}

function* groupProblems(workload: WorkloadEntity, rulesByGroup: Map<string, string>): Generator<string> {
  for (const rule of workload.definition.groups ?? []) {
    const group = groupKey(workload, rule);
    if (!rulesByGroup.has(group)) rulesByGroup.set(group, ruleKeyOf(rule));
    if (rulesByGroup.get(group) !== ruleKeyOf(rule))
      yield `${workload.workload} disagrees with the other members of the group ${rule.name}`;
  }
}

function ruleKeyOf({ policy, level = 'host', max = 1, soft = false }: GroupRule): string {
  return JSON.stringify([policy, level, max, soft]);
}

function* placeProblems(
  { workload, instance }: InstanceEntity,
  place: ClaimedPlace,
  state: ReplayedState,
): Generator<string> {
  const subject = `instance ${instance} of ${workload}`;
  const host = state.get('provider', place.host);
  // A pool stands in for the host of a managed workload that has only pool shares, and no fence evicts such work.
  const isManaged = state.isManaged(workload);
  if (!host || (host.shared && !isManaged)) yield `${subject} is on ${place.host}, which is no host`;
  if (place.exclusive && state.occupants.of(place.host).length > 1)
    yield `${subject} shares the bare-metal node ${place.host}`;
  for (const provider of new Set([place.host, ...Object.keys(place.allocations)])) {
    const [root] = state.roots.of(provider);
    if (root !== host && !root?.shared) yield `${subject} draws on ${provider}, which is no pool nor part of its host`;
    if (!isManaged && state.get('condition', provider)?.status === 'fenced')
      yield `${subject} rests on ${provider}, which is fenced`;
  }
}
