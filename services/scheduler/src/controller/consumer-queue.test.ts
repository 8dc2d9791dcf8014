import { StateStore } from '@berth/state';
import { expect, test, vi } from 'vitest';
import { ConsumerQueue } from './consumer-queue.ts';
import { LeavingInstances } from './leaving-instances.ts';

test('a wait that has failed is tried again when its workload has changed, and not when it is only marked', () => {
  const state = new StateStore();
  const workload = { type: 'workload', workload: 'w', id: 'i', arrival: 1, definition: { resources: { VCPU: 2 } } };
  state.put(workload);
  state.put({ type: 'wait', workload: 'w', instances: [0], since: 0, reason: { code: 'no-capacity', message: '' } });
  const attempt = vi.fn(() => 'failed');
  const context = { fleet: state.fleet, clock: { now: () => 0 }, engine: { within: (_, work) => work() } };
  const handler = { appliesTo: () => true, mayFitWhenPeersFail: () => false, attempt };
  const queue = new ConsumerQueue(context, new LeavingInstances(state.fleet, () => {}), handler);
  const attemptsAfterMarking = () => {
    queue.markChanged('w');
    while (queue.step(Number.NEGATIVE_INFINITY));
    return attempt.mock.calls.length;
  };

  expect([attemptsAfterMarking(), attemptsAfterMarking()]).toEqual([1, 1]);
  state.put({ ...workload, definition: { resources: { VCPU: 1 } } });
  expect(attemptsAfterMarking()).toBe(2);
});
