import type { Commit, Grant, GroupRule, InstanceEntity, WorkloadEntity } from '@berth/contracts';
import type { Fault } from './finding.ts';
import { groupName, placesOf, type Register, treeOf } from './register.ts';

export function serialOf({ claim }: Grant): number {
  return Number(claim.slice(1));
}

/** What no command, report or policy can make true. These need no history. */
export function contradictionsIn(register: Register, commit: Commit): Fault[] {
  return [...contradictions(register, commit)].map((message) => ({ rule: 'integrity', message }));
}

function* contradictions(register: Register, commit: Commit): Generator<string> {
  const claims = new Set<string>();
  const terms = new Map<string, string>();
  for (const entity of register.entities.values()) {
    if ('workload' in entity && !register.get('workload', entity.workload))
      yield `a record of the type ${entity.type} belongs to ${entity.workload}, which doesn't exist`;
    if (entity.type === 'workload') {
      yield* ofWorkload(entity, register);
      yield* ofGroups(entity, terms);
    } else if (entity.type === 'instance') {
      for (const place of placesOf(entity)) {
        if (claims.has(place.claim)) yield `the claim ${place.claim} is held twice`;
        if (!(serialOf(place) <= commit.claimsIssued)) yield `the claim ${place.claim} was never issued`;
        claims.add(place.claim);
        yield* ofPlace(entity, place, register);
      }
    } else if (entity.type === 'provider') {
      for (const { provider } of treeOf(entity))
        if (register.roots.of(provider)[0] !== entity) yield `${provider} is in two trees`;
    }
  }
}

function* ofWorkload({ workload }: WorkloadEntity, register: Register): Generator<string> {
  const placed = register.instances.of(workload).map(({ instance }) => instance);
  const waits = register.waits.of(workload);
  const numbers = [...placed, ...waits.flatMap(({ instances }) => instances)];
  if (numbers.length === 0) yield `${workload} has no instances`;
  if (new Set(numbers).size < numbers.length) yield `${workload} has an instance twice`;
  if (placed.length > 0 && waits.some(({ whole }) => whole)) yield `${workload} was placed in part`;
}

function* ofGroups(workload: WorkloadEntity, agreed: Map<string, string>): Generator<string> {
  for (const rule of workload.definition.groups ?? []) {
    const group = groupName(workload, rule);
    if (!agreed.has(group)) agreed.set(group, termsOf(rule));
    if (agreed.get(group) !== termsOf(rule))
      yield `${workload.workload} disagrees with the other members of the group ${rule.name}`;
  }
}

function termsOf({ policy, level = 'host', max = 1, soft = false }: GroupRule): string {
  return JSON.stringify([policy, level, max, soft]);
}

function* ofPlace(
  { workload, instance }: InstanceEntity,
  place: Grant,
  register: Register,
): Generator<string> {
  const who = `instance ${instance} of ${workload}`;
  const host = register.get('provider', place.host);
  if (!host || host.shared) yield `${who} is on ${place.host}, which is no host`;
  if (place.exclusive && register.occupants.of(place.host).length > 1)
    yield `${who} shares the bare-metal node ${place.host}`;
  for (const provider of new Set([place.host, ...Object.keys(place.allocations)])) {
    const [root] = register.roots.of(provider);
    if (root !== host && !root?.shared)
      yield `${who} draws on ${provider}, which is no pool nor part of its host`;
    if (register.get('condition', provider)?.status === 'fenced')
      yield `${who} rests on ${provider}, which is fenced`;
  }
}
