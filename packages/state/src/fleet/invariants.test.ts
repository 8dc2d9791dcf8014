import { expect, test } from 'vitest';
import { Fleet } from './fleet.ts';

const instanceOf = (instance: number) => ({
  type: 'instance',
  workload: 'web',
  instance,
  claim: `c${instance + 1}`,
  host: 'h1',
  allocations: { h1: { VCPU: 2 } },
  claimedAt: 0,
  state: 'running',
});

function fleetWith(instances: number): Fleet {
  const fleet = new Fleet();
  for (let instance = 0; instance < instances; instance++) fleet.apply(instanceOf(instance), true);
  return fleet;
}

test('usage that is not the sum of the allocations fails the next change on a small provider', () => {
  const fleet = fleetWith(2);
  fleet.provider('h1').used.set('VCPU', 5);
  expect(() => fleet.apply(instanceOf(2), true)).toThrow('the usage of h1 is not the sum of its allocations');
});

test('on a large provider, wrong usage is found within as many changes as it has instances', () => {
  const fleet = fleetWith(100);
  fleet.provider('h1').used.set('DISK_GB', 1);
  expect(() => {
    for (let instance = 0; instance < 100; instance++) fleet.apply(instanceOf(instance), true);
  }).toThrow('not the sum of its allocations');
});

test('tentative changes are not mistaken for wrong usage', () => {
  const fleet = fleetWith(1);
  const undoes = [fleet.addTentatively(instanceOf(9), []), fleet.removeTentatively(fleet.entity('web', 0))];
  fleet.apply(instanceOf(1), true);
  for (const undo of undoes) undo();
  fleet.apply(instanceOf(2), true);
  expect(fleet.provider('h1').used.get('VCPU')).toBe(6);
});

test('freeing an allocation twice fails instead of making the usage negative', () => {
  const undo = new Fleet().addTentatively(instanceOf(0), []);
  undo();
  expect(undo).toThrow('the count of VCPU would be -2');
});
