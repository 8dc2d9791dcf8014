import { didYouMean, type FleetChangeInput, MEMBERS_PER_MESSAGE } from '@berth/api';
import { groupBy, sortedSet } from '@berth/base';
import { ownsMembership } from '@berth/openstack/ownership';
import { type Aggregate, type Fleet, readMetadata } from '@berth/state';
import type { DesiredAggregate, DesiredFleet, Remark } from './desired-fleet.ts';
import { changedFields, patchOf, withoutEmpty } from './fleet-settings.ts';
import { ifNeeded, type PlannedChange, type PlannedMessage, type PlanOptions } from './planned-change.ts';

export function planAggregates(
  desired: DesiredFleet,
  fleet: Fleet,
  options: PlanOptions,
  errors: Remark[],
): PlannedChange[] {
  const names = [...new Set([...desired.aggregates.keys(), ...fleet.aggregates.keys()])];
  const spellings = groupBy(names, (name) => name.normalize('NFKC').toLowerCase().replace(/\.$/, ''));
  for (const alike of spellings.values()) errors.push(...misspeltIn(alike, desired, fleet));
  return names.flatMap((name) => {
    const [wanted, present] = [desired.aggregates.get(name), fleet.aggregates.get(name)];
    const owner = present?.entity?.owner;
    const before = new Set(Array.from(present?.members ?? [], (member) => member.name));
    const isForFiles = (member: string): boolean => !ownsMembership(name, member, fleet);
    const joining = [...(wanted?.members.keys() ?? [])].filter((member) => !before.has(member) && isForFiles(member));
    for (const member of joining) {
      if (desired.providers.has(member) || fleet.provider(member)?.root) continue;
      const similar = didYouMean(member, knownProviders(desired, fleet));
      const message = `aggregate ${name}: its member ${member} is neither in the cell nor in the files${similar}`;
      errors.push({ where: wanted?.members.get(member), message });
    }
    const followsSheets = (owner ?? options.owner) === options.owner;
    const mayLeave = (member: string): unknown =>
      wanted?.definition ?? (followsSheets && desired.providers.get(member)?.listsAggregates);
    const leaving = [...before].filter(
      (member) => !wanted?.members.has(member) && mayLeave(member) && isForFiles(member),
    );
    if (!wanted && leaving.length === 0) return [];
    const where = (wanted?.definition ?? wanted ?? desired.providers.get(leaving[0] as string))?.where;
    const change = { kind: 'aggregate', name, where, ...changesTo(name, wanted, present, joining, leaving) } as const;
    return ifNeeded(change, present?.entity, options);
  });
}

/** A new aggregate that is only named, and looks like another, would leave its hosts without that one's rules. */
function misspeltIn(alike: readonly string[], desired: DesiredFleet, fleet: Fleet): Remark[] {
  const isDefined = (name: string): unknown => fleet.aggregates.has(name) || desired.aggregates.get(name)?.definition;
  const meant = alike.find(isDefined) ?? alike[0];
  return alike
    .filter((name) => name !== meant && !isDefined(name))
    .map((name) => ({
      where: desired.aggregates.get(name)?.where,
      message: `aggregate ${name} is spelt almost like ${meant}; if it is another, define it with aggregate.set`,
    }));
}

function* knownProviders(desired: DesiredFleet, { hosts, pools }: Fleet): Iterable<string> {
  for (const names of [desired.providers, hosts, pools]) yield* names.keys();
}

function changesTo(
  aggregate: string,
  wanted: DesiredAggregate | undefined,
  present: Aggregate | undefined,
  joining: string[],
  leaving: string[],
): Pick<PlannedChange, 'fields' | 'messages'> {
  const type = 'aggregate.set';
  const settingsOf = (fields: { metadata?: object; capabilities?: readonly string[] } = {}) => ({
    metadata: withoutEmpty(fields.metadata ?? {}),
    capabilities: sortedSet(fields.capabilities),
  });
  const before = settingsOf(present?.entity);
  const after = wanted?.definition ? settingsOf(wanted.definition.value) : before;
  const fields = changedFields(before, after);
  const leavesZone =
    present?.rules.zone !== undefined && present.rules.zone !== readMetadata({ ...after.metadata }).zone;
  const earlier: FleetChangeInput[] = chunksOf(leaving).map((removeProviders) => ({
    type,
    aggregate,
    removeProviders,
  }));
  if (leavesZone) earlier.push({ type, aggregate, metadata: { availability_zone: null } });
  const [first, ...others] = chunksOf(joining);
  const later: FleetChangeInput[] = [
    { type, aggregate, ...patchOf(fields), addProviders: first },
    ...others.map((addProviders) => ({ type, aggregate, addProviders }) as const),
  ];
  const members = { path: ['providers'], from: leaving.sort(), to: joining.sort() };
  return {
    fields: joining.length + leaving.length > 0 ? [...fields, members] : fields,
    messages: [
      ...earlier.map((message): PlannedMessage => ({ phase: 'free names', message })),
      ...(fields.length > 0 || first || leaving.length === 0 ? later : []).map(
        (message): PlannedMessage => ({ phase: 'aggregates', message }),
      ),
    ],
  };
}

function chunksOf(names: readonly string[]): string[][] {
  return Array.from({ length: Math.ceil(names.length / MEMBERS_PER_MESSAGE) }, (_, index) =>
    names.slice(index * MEMBERS_PER_MESSAGE, (index + 1) * MEMBERS_PER_MESSAGE),
  );
}
