import type { InstanceEntity, WorkloadEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { keyOf } from './records.ts';
import { type Changes, groupKey, type ReplayedState } from './replayed-state.ts';

interface Budget {
  readonly owner: string;
  readonly limit: number;
  readonly workloads: readonly WorkloadEntity[];
}

/**
 * Checks that the moves which Berth began in one commit keep to `maxMoving`. Only members that the commit left alone
 * count beside them, since any other may have changed afterwards. `before` is the state without the changes.
 */
export function checkMoveBudgets(changes: Changes, before: ReplayedState): Problem[] {
  const allBegun = [...changes.values()].filter((each): each is InstanceEntity => {
    if (each?.type !== 'instance' || !each.move) return false;
    return before.get('instance', each.workload, each.instance)?.move?.claim !== each.move.claim;
  });
  const begun = allBegun.filter(({ moveRequested }) => !moveRequested);
  if (begun.length === 0) return [];
  const isUntouched = (type: 'instance' | 'wait', workload: string, number: number | undefined): boolean =>
    !changes.has(keyOf(type, workload, number));
  const isSilent = (host: string): boolean =>
    Boolean(before.get('condition', host)?.down) && !changes.has(keyOf('condition', host));
  const endsWait = [...changes].some(([key, after]) => !after && before.entities.get(key)?.type === 'wait');
  const mayGoAlong = endsWait || begun.length < allBegun.length;
  const budgets = new Map([...new Set(begun.map(({ workload }) => workload))].flatMap((key) => budgetsOf(key, before)));
  return [...budgets.values()].flatMap(({ owner, limit, workloads }): Problem[] => {
    const keys = workloads.map(({ workload }) => workload);
    // A hard affinity group follows a member that restarts or that its owner moves, and one that waits doesn't count.
    const hasAffinity = workloads.some(({ definition: { groups = [] } }) =>
      groups.some(({ policy, soft }) => policy === 'affinity' && !soft),
    );
    if ((hasAffinity && mayGoAlong) || keys.some((key) => changes.has(keyOf('workload', key)))) return [];
    const placed = keys
      .flatMap((key) => before.instances.of(key))
      .filter(({ move, state, host }) => move || state === 'starting' || isSilent(host))
      .filter(({ workload, instance }) => isUntouched('instance', workload, instance));
    const waiting = (hasAffinity ? [] : keys)
      .flatMap((key) => before.waits.of(key))
      .filter(
        ({ workload, instances, startAt }) => startAt === undefined && isUntouched('wait', workload, instances[0]),
      )
      .flatMap(({ instances }) => instances);
    const count = begun.filter(({ workload }) => keys.includes(workload)).length + placed.length + waiting.length;
    const message = `a move left ${count} members of ${owner} out of service, and its maxMoving is ${limit}`;
    return count > limit ? [{ rule: 'move-budget', message }] : [];
  });
}

function budgetsOf(key: string, state: ReplayedState): Array<[string, Budget]> {
  const workload = state.get('workload', key);
  if (!workload) return [];
  const { maxMoving = Number.POSITIVE_INFINITY, groups = [] } = workload.definition;
  const ofGroups = groups.map((rule): [string, Budget] => {
    const workloads = state.groups.of(groupKey(workload, rule));
    const limit = workloads
      .flatMap(({ definition }) => definition.groups?.find(({ name }) => name === rule.name)?.maxMoving ?? [])
      .reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
    return [`group ${groupKey(workload, rule)}`, { owner: `the group ${rule.name}`, limit, workloads }];
  });
  const own: [string, Budget] = [`workload ${key}`, { owner: key, limit: maxMoving, workloads: [workload] }];
  return [own, ...ofGroups].filter(([, { limit }]) => Number.isFinite(limit));
}
