import type { Definition } from '@berth/api';
import { type FleetEntity, needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import { Engine } from './engine.ts';
import { fleetOf, host, pool } from './testing/fleet.fixture.ts';

const JOB = { resources: { VCPU: 4, FPGA: 1 } };
const WEB = { resources: { VCPU: 12 } };
const MIXED = [host('accelerated', { VCPU: 16, FPGA: 4 }), host('plain', { VCPU: 64 })];

/** The host that `dense` chooses for `definition` after observing the requests in `seen`, unaided by `scarce`. */
function chosenHost(entities: FleetEntity[][], seen: Definition[], definition: Definition): string | undefined {
  const policy = { strategy: 'dense', costs: { scarce: 0 } } as const;
  const engine = new Engine(fleetOf([{ type: 'policy', policy }], ...entities));
  for (const earlier of seen) engine.observe(needsOf(earlier), 1);
  return engine.find(needsOf(definition), 1)?.[0]?.host;
}

test('dense packs when it has observed no requests', () => {
  expect(chosenHost(MIXED, [], WEB)).toBe('accelerated');
});

test('dense leaves free the cores that a device request needs', () => {
  expect(chosenHost(MIXED, [JOB], WEB)).toBe('plain');
});

test('dense strands a device rather than refuse a request', () => {
  expect(chosenHost(MIXED.slice(0, 1), [JOB], WEB)).toBe('accelerated');
});

test('a new engine learns the mix from the workloads in the ledger', () => {
  const job: FleetEntity = { type: 'workload', workload: 'job', id: 'job', arrival: 1, definition: JOB };
  expect(chosenHost([...MIXED, [job]], [], WEB)).toBe('plain');
});

test('a request that fits no host does not affect the choice', () => {
  expect(chosenHost(MIXED, [JOB, { resources: { VCPU: 1_000_000 } }], WEB)).toBe('plain');
});

test('dense leaves a remainder that the usual request can use', () => {
  const hosts = [host('five', { SLOTS: 5 }), host('seven', { SLOTS: 7 })];
  const after = (SLOTS: number) => chosenHost(hosts, [{ resources: { SLOTS } }], { resources: { SLOTS: 2 } });
  expect([after(5), after(3)]).toEqual(['seven', 'five']);
});

test('dense leaves a host with a capability to the requests that need it', () => {
  const capable: FleetEntity = {
    type: 'capabilities',
    provider: 'fast',
    source: 'agent',
    capabilities: ['ssd'],
  };
  const hosts = [host('fast', { VCPU: 8 }), [capable], host('slow', { VCPU: 16 })];
  const needsSsd = { resources: { VCPU: 2 }, capabilities: { require: ['ssd'] } };
  expect(chosenHost(hosts, [needsSsd], { resources: { VCPU: 2 } })).toBe('slow');
});

test('capacity is left free for a shape that takes its disk from a pool', () => {
  const entities = [...MIXED, pool('store', { DISK_GB: 1000 }, ['accelerated', 'plain'])];
  expect(chosenHost(entities, [{ resources: { ...JOB.resources, DISK_GB: 1 } }], WEB)).toBe('plain');
});
