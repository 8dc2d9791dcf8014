import { runAtOnce } from '@berth/base';
import { NO_PLUGINS } from '@berth/engine';
import { StateStore } from '@berth/state';
import type { LogSlice } from '@berth/transport';
import { expect, test } from 'vitest';
import { StateMachine } from './state-machine.ts';
import { FailedWork } from './transaction/failed-work.ts';

const HOSTS = ['h1', 'h2', 'h3'];
const late = () => true;
const inventories = HOSTS.map((provider) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU: 1 },
  ttlSeconds: 1,
}));

function slice(topic, messages, first = 0) {
  const records = messages.map((message, index) => ({
    offset: first + index,
    key: null,
    value: Buffer.from(JSON.stringify(message)),
  }));
  return { topic, partition: 0, records, next: first + messages.length, caughtUp: true, expired: 0 };
}

function start() {
  const state = new StateStore();
  const machine = new StateMachine(
    state,
    { ledger: 'l', idleMs: 1000, plugins: NO_PLUGINS, failedWork: new FailedWork() },
    0,
  );
  const down = () => HOSTS.filter((name) => state.fleet.provider(name).condition.down);
  return { state, machine, down };
}

test('a step that is out of time from the start takes one record, and leaves the rest to the next', () => {
  const { state, machine } = start();
  expect(runAtOnce(machine.step([slice('reports', inventories)], 0, late)).commit.positions.reports).toBe(1);
  expect([...state.fleet.hosts.keys()]).toEqual(['h1']);
  expect(runAtOnce(machine.step([slice('reports', inventories.slice(1), 1)], 0)).commit.positions.reports).toBe(3);
  expect([...state.fleet.hosts.keys()]).toEqual(HOSTS);
});

test('a host whose heartbeat is still unread is not marked down, even if the next poll has no reports', () => {
  const { machine, down } = start();
  runAtOnce(machine.step([slice('reports', inventories)], 0));
  const heartbeats = ['h1', 'h2'].map((provider) => ({ type: 'provider.heartbeat', provider }));
  runAtOnce(machine.step([slice('reports', heartbeats, 3)], 1100, late));
  runAtOnce(machine.step([slice('claims', [])], 1101));
  expect(down()).toEqual([]);
  runAtOnce(machine.step([slice('reports', heartbeats.slice(1), 4)], 1102));
  expect(down()).toEqual(['h3']);
});

test('silent hosts are marked down even while other input makes every step run out of time', () => {
  const { machine, down } = start();
  runAtOnce(machine.step([slice('reports', inventories)], 0));
  const backlog = ['a', 'b'].map((aggregate) => ({ type: 'aggregate.set', aggregate, providers: [] }));
  const step = runAtOnce(machine.step([slice('reports', [], 3), slice('commands', backlog)], 1100, late));
  expect(step.commit.positions.commands).toBe(1);
  expect(down()).toEqual(HOSTS);
});

const HOST = { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1 }, ttlSeconds: 60 };
const NOTHING_NEW: LogSlice = {
  topic: 'reports',
  partition: 0,
  records: [],
  next: 1,
  caughtUp: true,
  expired: 0,
};

/**
 * Starts a state machine with one host. The returned function runs more polls, and returns whether the host is down.
 */
function startWithHost(): (polls: number, slices: LogSlice[], apartMs?: number) => boolean {
  const state = new StateStore();
  const machine = new StateMachine(
    state,
    { ledger: 'l', idleMs: 1000, plugins: NO_PLUGINS, failedWork: new FailedWork() },
    0,
  );
  let now = 0;
  runAtOnce(
    machine.step(
      [{ ...NOTHING_NEW, records: [{ offset: 0, key: null, value: Buffer.from(JSON.stringify(HOST)) }] }],
      now,
    ),
  );
  return (polls, slices, apartMs = 1000) => {
    for (let poll = 0; poll < polls; poll++) {
      now += apartMs;
      runAtOnce(machine.step(slices, now));
    }
    return state.fleet.provider('h1')?.condition.down === true;
  };
}

test.for<[string, number, LogSlice[], number]>([
  ['behind on reports', 600, [{ ...NOTHING_NEW, caughtUp: false }], 1000],
  ['told nothing of reports, as when their broker alone is out of reach', 600, [], 1000],
  ['stopped', 1, [NOTHING_NEW], 600_000],
])('the heartbeat timeout does not run while placement-state is %s', ([, polls, slices, apartMs]) => {
  const isDownAfter = startWithHost();

  expect(isDownAfter(polls, slices, apartMs)).toBe(false);
  expect(isDownAfter(50, [NOTHING_NEW])).toBe(false);
  expect(isDownAfter(10, [NOTHING_NEW])).toBe(true);
});

test('the heartbeat timeout keeps running through polls that return early for other topics', () => {
  const isDownAfter = startWithHost();
  const isDownAfterASecond = (): boolean => isDownAfter(9, [], 100) || isDownAfter(1, [NOTHING_NEW], 100);

  expect(Array.from({ length: 60 }, isDownAfterASecond).indexOf(true)).toBe(59);
});
