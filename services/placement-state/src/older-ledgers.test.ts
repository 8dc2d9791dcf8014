import { runAtOnce } from '@berth/base';
import { NO_PLUGINS } from '@berth/engine';
import { type Entity, entityKey, StateStore } from '@berth/state';
import { expect, test } from 'vitest';
import { StateMachine } from './state-machine.ts';
import { FailedWork } from './transaction/failed-work.ts';

const newMachine = (state: StateStore) =>
  new StateMachine(state, { ledger: 'l', idleMs: 1000, plugins: NO_PLUGINS, failedWork: new FailedWork() }, 0);

test('failures that an older ledger lists without times age too', () => {
  const reason = { code: 'start-failed', message: '' } as const;
  const place = { claim: 'c1', host: 'h1', allocations: { h1: { VCPU: 1 } }, claimedAt: 0 };
  const entities: Entity[] = [
    { type: 'provider', provider: 'h1', inventory: { VCPU: { total: 2 } } },
    { type: 'condition', provider: 'h1', failures: ['a'] },
    { type: 'workload', workload: 'a', id: 'a', arrival: 1, definition: { count: 2, resources: { VCPU: 1 } } },
    { type: 'instance', workload: 'a', instance: 0, ...place, state: 'running', failedMoves: ['h2'], obstacle: reason },
    { type: 'wait', workload: 'a', instances: [1], since: 0, reason, failedOn: ['h1'], obstacle: reason },
  ];
  const state = new StateStore();
  for (const entity of entities) state.put(entity);
  const machine = newMachine(state);
  const stored = (): string => JSON.stringify(entities.map((each) => state.get(each)));

  runAtOnce(machine.step([], 60_000));
  expect(stored()).toMatch(/failedOn/);

  runAtOnce(machine.step([], 120_000));
  expect(stored()).not.toMatch(/failedOn|failedMoves|failures|obstacle/);
});

test('the loads of format 1 move to their own records, although the leader is killed after each commit', () => {
  const names = Array.from({ length: 12_000 }, (_, index) => `h${index}`);
  const conditionOf = (provider: string) => ({ type: 'condition', provider, ioOps: 2, load: { cpu: 0.5 } });
  const ledger = new Map(names.map((name) => [entityKey(conditionOf(name)), conditionOf(name)]));
  ledger.set('["condition","h0"]', { ...conditionOf('h0'), down: true });

  let leaders = 0;
  for (let changed = true; changed; leaders++) {
    const state = new StateStore();
    for (const entity of ledger.values()) state.put(entity);
    const { changes } = newMachine(state).takeOver(0);
    for (const [key, { after }] of changes) after ? ledger.set(key, after) : ledger.delete(key);
    changed = changes.size > 0;
  }

  expect(leaders).toBeGreaterThan(2);
  expect(ledger.get('["condition","h0"]')).toEqual({ type: 'condition', provider: 'h0', down: true });
  const loads = [...ledger.values()].filter(({ type, cpu, ioOps }) => type === 'load' && cpu === 0.5 && ioOps === 2);
  expect([loads.length, ledger.size]).toEqual([names.length, names.length + 1]);
});
