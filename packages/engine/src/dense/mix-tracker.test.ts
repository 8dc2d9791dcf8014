import type { FleetEntity } from '@berth/state';
import { expect, test, vi } from 'vitest';
import { fleetOf, host, times } from '../testing/fleet.fixture.ts';
import { MixTracker } from './mix-tracker.ts';

const DENSE: FleetEntity = { type: 'policy', policy: { strategy: 'dense' } };
const SMALL = { resources: { VCPU: 1 } };

function trackerOn(hosts: number) {
  const fleet = fleetOf([DENSE], ...times(hosts, (index) => host(`h${index}`, { VCPU: 8 })));
  const onRenewal = vi.fn();
  return { fleet, onRenewal, tracker: new MixTracker(fleet, onRenewal) };
}

test('the snapshot is renewed often at first, and later after two boots per host', () => {
  const { tracker, onRenewal } = trackerOn(100);
  const renewedAt = times(700, (index) => index + 1).filter(() => {
    onRenewal.mockClear();
    tracker.observe(SMALL, 1);
    tracker.snapshot();
    return onRenewal.mock.calls.length > 0;
  });
  expect(renewedAt).toEqual([1, 4, 16, 64, 256, 456, 656]);
});

test('a policy change or a much larger fleet renews the snapshot', () => {
  const { fleet, tracker } = trackerOn(4);
  tracker.observe(SMALL, 1);
  const renews = (entities: FleetEntity[]): boolean => {
    const before = tracker.snapshot();
    for (const entity of entities) fleet.apply(entity, true);
    return tracker.snapshot() !== before;
  };
  expect([host('fifth', { VCPU: 8 }), host('sixth', { VCPU: 8 }), [DENSE]].map(renews)).toEqual([false, true, true]);
});

test('switching to another strategy drops the snapshot and the mix', () => {
  const { fleet, tracker } = trackerOn(1);
  tracker.observe(SMALL, 1);
  expect(tracker.snapshot()).toBeDefined();
  fleet.apply(DENSE, false);
  expect(tracker.snapshot()).toBeUndefined();
  fleet.apply(DENSE, true);
  expect(tracker.snapshot()).toBeUndefined();
});
