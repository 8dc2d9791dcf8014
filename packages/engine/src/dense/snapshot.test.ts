import type { Definition, FleetEntity } from '@berth/contracts';
import { needsOf } from '@berth/fleet';
import { expect, test } from 'vitest';
import { Engine } from '../engine.ts';
import { fleetOf, host, pool } from '../fleet.fixture.ts';

const JOB = { resources: { VCPU: 4, FPGA: 1 } };
const WEB = { resources: { VCPU: 12 } };
const MIXED = [host('accelerated', { VCPU: 16, FPGA: 4 }), host('plain', { VCPU: 64 })];

/** Where `dense` puts a request, after it has seen these. */
function choice(entities: FleetEntity[][], seen: Definition[], definition: Definition): string | undefined {
  const engine = new Engine(fleetOf([{ type: 'policy', policy: { strategy: 'dense' } }], ...entities));
  for (const earlier of seen) engine.observe(needsOf(earlier), 1);
  return engine.find(needsOf(definition), 1)?.[0]?.host;
}

test('with nothing seen, it packs', () => {
  expect(choice(MIXED, [], WEB)).toBe('accelerated');
});

test('it keeps the cores that a device needs', () => {
  expect(choice(MIXED, [JOB], WEB)).toBe('plain');
});

test('it strands a device rather than refuse', () => {
  expect(choice(MIXED.slice(0, 1), [JOB], WEB)).toBe('accelerated');
});

test('a new engine learns the mix from the workloads in the ledger', () => {
  const job: FleetEntity = { type: 'workload', workload: 'job', id: 'job', arrival: 1, definition: JOB };
  expect(choice([...MIXED, [job]], [], WEB)).toBe('plain');
});

test('a request that no host could ever take has no say', () => {
  expect(choice(MIXED, [JOB, { resources: { VCPU: 1_000_000 } }], WEB)).toBe('plain');
});

test('it leaves a remainder that the usual request can use', () => {
  const hosts = [host('five', { SEATS: 5 }), host('seven', { SEATS: 7 })];
  const after = (SEATS: number) => choice(hosts, [{ resources: { SEATS } }], { resources: { SEATS: 2 } });
  expect([after(5), after(3)]).toEqual(['seven', 'five']);
});

test('it keeps a host with a capability for those that need it', () => {
  const capable: FleetEntity = {
    type: 'capabilities',
    provider: 'fast',
    source: 'agent',
    capabilities: ['ssd'],
  };
  const hosts = [host('fast', { VCPU: 8 }), [capable], host('slow', { VCPU: 16 })];
  const choosy = { resources: { VCPU: 2 }, capabilities: { require: ['ssd'] } };
  expect(choice(hosts, [choosy], { resources: { VCPU: 2 } })).toBe('slow');
});

test('a shape that takes its disk from a pool still keeps room on the host', () => {
  const entities = [...MIXED, pool('store', { DISK_GB: 1000 }, ['accelerated', 'plain'])];
  expect(choice(entities, [{ resources: { ...JOB.resources, DISK_GB: 1 } }], WEB)).toBe('plain');
});
