// The behaviours that the traffic must reach. Each is recognized by its trace in one ledger record.
import type { Definition } from '@berth/api';
import type { Auditor } from '@berth/audit';
import { type Entity, type InstanceEntity, type Place, workloadNameOf } from '@berth/state';

type State = Auditor['state'];
type Consumer = ReturnType<State['predecessorOf']>;

/** `before` is the instance's earlier record, and `state` is the state at the previous commit. */
type InstanceTest = (after: InstanceEntity, before: Consumer, state: State) => unknown;

const OF_INSTANCES: Record<string, InstanceTest> = {
  'a restart on a kept share': (_, before) => before?.type === 'wait' && before.shares,
  'a move with its share': (after, _, state) =>
    after.move && poolsOf(after.move, state).some((pool) => pool in after.allocations),
  'a move to another pool': (after, _, state) =>
    after.move && poolsOf(after, state).some((pool) => !after.move?.allocations[pool]),
  'a move to another device of its host': ({ host, allocations, move }) =>
    move?.host === host && Object.keys(move.allocations).some((name) => name.includes('/') && !allocations[name]),
  'a restart after a deadline': (_, before) => before?.type === 'wait' && before.reason.code === 'timeout',
  'a planned move': ({ reservation }) => reservation,
  'a failed move': ({ failedMoves }) => failedMoves,
  'a member left behind': ({ leftBehind }) => leftBehind,
  'a start that waits for a stop': ({ startsAfter }) => startsAfter,
  'a move that waits for a stop': ({ move }) => move?.startsAfter,
  'a name that two tenants have': ({ workload }) => workload !== workloadNameOf(workload),
  'a gang that starts again': (after, before, state) =>
    before?.type === 'wait' && !before.whole && definitionOf(after, state)?.gang,
  'a booking that starts': (after, before, state) => before?.type === 'wait' && definitionOf(after, state)?.startAt,
  'a managed workload on several hosts': ({ workload, instance }, _, state) =>
    instance > 0 && state.isManaged(workload),
  'a managed workload on a pool only': ({ host }, _, state) => state.get('provider', host)?.shared,
  'a managed claim on a host that is fenced or draining': ({ workload, host }, _, state) =>
    state.isManaged(workload) && /fenced|draining/.test(state.get('condition', host)?.status ?? ''),
  "a boot on another scheduler's host": ({ host, state: own }, _, state) =>
    own === 'starting' && state.get('provider', host)?.managedBy,
};

const SILENT_DRAIN = 'a drain that waits for a silent host';

export const BEHAVIOURS = [...Object.keys(OF_INSTANCES), SILENT_DRAIN];

export function behavioursIn(entity: Entity, state: State): string[] {
  if (entity.type === 'condition' && entity.down && entity.status === 'draining')
    return state.occupants.of(entity.provider).some(({ move }) => !move) ? [SILENT_DRAIN] : [];
  if (entity.type !== 'instance') return [];
  const before = state.predecessorOf(entity);
  return BEHAVIOURS.filter((name) => OF_INSTANCES[name]?.(entity, before, state));
}

function poolsOf({ allocations }: Place, state: State): string[] {
  return Object.keys(allocations).filter((name) => state.get('provider', name)?.shared);
}

function definitionOf({ workload }: InstanceEntity, state: State): Definition | undefined {
  return state.get('workload', workload)?.definition;
}
