import { runAtOnce } from '@berth/base';
import { NO_PLUGINS } from '@berth/engine';
import { type Entity, StateStore } from '@berth/state';
import { expect, test } from 'vitest';
import { StateMachine } from './state-machine.ts';
import { FailedWork } from './transaction/failed-work.ts';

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
  const machine = new StateMachine(
    state,
    { ledger: 'l', idleMs: 1000, plugins: NO_PLUGINS, failedWork: new FailedWork() },
    0,
  );
  const stored = (): string => JSON.stringify([...state.entities()]);

  runAtOnce(machine.step([], 60_000));
  expect(stored()).toMatch(/failedOn/);

  runAtOnce(machine.step([], 120_000));
  expect(stored()).not.toMatch(/failedOn|failedMoves|failures|obstacle/);
});
