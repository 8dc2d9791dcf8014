// What each row of the view must hold. packages/state/src/view/rows.ts describes the rows.
import { isDeepStrictEqual } from 'node:util';
import type { Entity } from '@berth/state/formats';
import type { ViewTable } from '@berth/transport';
import { parseRecord } from './records.ts';
import type { Consumer, ReplayedState } from './replayed-state.ts';

interface TableCheck {
  /** The keys of the rows that may be due. */
  keys(state: ReplayedState): string[];
  /** Whether a row, or its absence, matches the replayed state. It may throw if the row is malformed. */
  matches(key: string, row: string | undefined, state: ReplayedState): boolean;
}

export const TABLE_CHECKS: Readonly<Record<ViewTable, TableCheck>> = {
  policy: {
    keys: () => ['policy'],
    matches: (_, row, state) => isDeepStrictEqual(settingsIn(entityIn(row)), settingsIn(state.get('policy'))),
  },
  aggregates: {
    keys: (state) => Array.from(state.all('aggregate'), ({ aggregate }) => aggregate),
    matches: (name, row, state) => isDeepStrictEqual(entityIn(row), state.get('aggregate', name)),
  },
  providers: ofProviders((name, row, state) => {
    const entities = [state.get('provider', name), state.get('condition', name), ...state.capabilities.of(name)];
    return sameItems(row?.split('\n').map(entityIn) ?? [], entities.filter(Boolean));
  }),
  memberships: ofProviders((name, row, state) => sameItems(row?.split('\n') ?? [], state.aggregates.of(name))),
  loads: ofProviders((name, row, state) => isDeepStrictEqual(entityIn(row), state.get('load', name))),
  usage: ofProviders(usageMatches),
  workloads: {
    keys: (state) => Array.from(state.all('workload'), ({ workload }) => workload),
    matches: workloadMatches,
  },
  instances: {
    keys: (state) => [...state.all('instance'), ...state.all('wait')].map(rowKeyOf),
    matches(key, row, state) {
      const [workload = '', number] = key.split('\t');
      return isDeepStrictEqual(entityIn(row), number === '0' ? undefined : consumerAt(workload, Number(number), state));
    },
  },
};

/** A provider that is in no tree has no rows. */
function ofProviders(matches: TableCheck['matches']): TableCheck {
  return {
    keys: (state) => state.roots.names(),
    matches: (name, row, state) => (state.roots.of(name).length > 0 ? matches(name, row, state) : row === undefined),
  };
}

function usageMatches(name: string, row: string | undefined, state: ReplayedState): boolean {
  const [sums = '', others, ...instances] = String(row).split('\n').slice(0, -1);
  const [, occupants, , ...amounts] = sums.split('\t');
  const used = amounts.flatMap((text, index) => (index % 2 === 0 ? [[text, Number(amounts[index + 1])] as const] : []));
  const { root = name, cleaning, stopping = [], drain } = JSON.parse(others || '{}');
  const held = state.occupants.of(name);
  const condition = state.get('condition', name);
  return (
    state.roots.of(name).some(({ provider }) => provider === root) &&
    Number(occupants) === held.length &&
    isDeepStrictEqual(new Map(used), state.used(name)) &&
    sameItems(instances, held.map(rowKeyOf)) &&
    cleaning === condition?.cleaning &&
    sameItems(stopping, condition?.stopping?.map(({ claim }) => claim) ?? []) &&
    (drain === undefined) === (condition?.drain === undefined)
  );
}

function workloadMatches(name: string, row: string | undefined, state: ReplayedState): boolean {
  const [workload, first, others] = row?.split('\n') ?? [];
  const numbers = [...state.instances.of(name), ...state.waits.of(name)].map(numberOf).filter((number) => number > 0);
  return (
    isDeepStrictEqual(entityIn(workload), state.get('workload', name)) &&
    isDeepStrictEqual(entityIn(first), consumerAt(name, 0, state)) &&
    sameItems(others ? others.split(' ').map(Number) : [], numbers)
  );
}

function entityIn(line: string | undefined): Entity | undefined {
  return line ? (parseRecord(line).value as Entity) : undefined;
}

/** A cell without a policy record has the same policy as one with an empty record. */
function settingsIn(entity: Entity | undefined): unknown {
  return entity?.type === 'policy' ? entity.policy : (entity ?? {});
}

function consumerAt(workload: string, number: number, state: ReplayedState): Consumer | undefined {
  return state.get('instance', workload, number) ?? state.get('wait', workload, number);
}

function numberOf(consumer: Consumer): number {
  return consumer.type === 'wait' ? (consumer.instances[0] ?? 0) : consumer.instance;
}

function rowKeyOf(consumer: Consumer): string {
  return `${consumer.workload}\t${numberOf(consumer)}`;
}

/** Ignores order. Items differ in their first fields, so sorting their JSON puts both lists in the same order. */
function sameItems(some: readonly unknown[], others: readonly unknown[]): boolean {
  const inOrder = (items: readonly unknown[]): unknown[] =>
    items
      .map((item) => JSON.stringify(item))
      .sort()
      .map((text) => JSON.parse(text));
  return isDeepStrictEqual(inOrder(some), inOrder(others));
}
