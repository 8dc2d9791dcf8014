import { StateStore } from '@berth/state';
import { expect, test } from 'vitest';
import { LeavingInstances } from './leaving-instances.ts';

test('an instance on a draining host is still listed after the claim to move it is rejected', () => {
  const state = new StateStore();
  const { fleet } = state;
  const allocations = { h1: { VCPU: 1 } };
  state.put({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 2 } } });
  state.put({ type: 'condition', provider: 'h1', status: 'draining' });
  state.put({ type: 'workload', workload: 'w', id: 'i', arrival: 1, definition: { resources: { VCPU: 1 } } });
  const place = { claim: 'c1', claimedAt: 0, host: 'h1', allocations };
  state.put({ type: 'instance', workload: 'w', instance: 0, state: 'running', ...place });
  const instance = fleet.workload('w').instances.get(0);
  const leaving = new LeavingInstances(fleet, () => {});

  const reject = fleet.markPlacedTentatively(instance);
  leaving.update(() => true);
  reject();
  leaving.update(() => true);
  expect(leaving.has(instance)).toBe(true);
});
