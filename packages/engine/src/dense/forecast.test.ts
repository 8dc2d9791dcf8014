import type { FleetEntity } from '@berth/contracts';
import { expect, test, vi } from 'vitest';
import { fleetOf, host, several } from '../fleet.fixture.ts';
import { Forecast } from './forecast.ts';

const DENSE: FleetEntity = { type: 'policy', policy: { strategy: 'dense' } };
const SMALL = { resources: { VCPU: 1 } };

function forecastOn(hosts: number) {
  const fleet = fleetOf([DENSE], ...several(hosts, (index) => host(`h${index}`, { VCPU: 8 })));
  const onRenewal = vi.fn();
  return { fleet, onRenewal, forecast: new Forecast(fleet, onRenewal) };
}

test('a snapshot is renewed often at first, and then after two boots for each host', () => {
  const { forecast, onRenewal } = forecastOn(100);
  const renewedAt = several(700, (index) => index + 1).filter(() => {
    onRenewal.mockClear();
    forecast.observe(SMALL, 1);
    forecast.snapshot();
    return onRenewal.mock.calls.length > 0;
  });
  expect(renewedAt).toEqual([1, 4, 16, 64, 256, 456, 656]);
});

test('a new policy renews it, and so does a fleet that has grown much', () => {
  const { fleet, forecast } = forecastOn(4);
  forecast.observe(SMALL, 1);
  const renews = (entities: FleetEntity[]): boolean => {
    const before = forecast.snapshot();
    for (const entity of entities) fleet.apply(entity, true);
    return forecast.snapshot() !== before;
  };
  expect([host('fifth', { VCPU: 8 }), host('sixth', { VCPU: 8 }), [DENSE]].map(renews)).toEqual([
    false,
    true,
    true,
  ]);
});

test('another strategy drops the snapshot and the mix', () => {
  const { fleet, forecast } = forecastOn(1);
  forecast.observe(SMALL, 1);
  expect(forecast.snapshot()).toBeDefined();
  fleet.apply(DENSE, false);
  expect(forecast.snapshot()).toBeUndefined();
  fleet.apply(DENSE, true);
  expect(forecast.snapshot()).toBeUndefined();
});
