import { CONSTRAINTS, type Fleet, needsOf } from '@berth/fleet';
import { afterEach, expect, test, vi } from 'vitest';
import { Engine } from '../engine.ts';
import { fleetOf, host, pool, several } from '../fleet.fixture.ts';

const HOSTS = several(300, (index) => `h${String(index).padStart(3, '0')}`);
const NEEDS = needsOf({ resources: { VCPU: 1, DISK_GB: 10 } });

afterEach(() => vi.restoreAllMocks());

/** Makes the change under a warm ranking, in which `east` serves the first half of the hosts and `west` the rest. */
function afterChange(change: (fleet: Fleet) => void) {
  const fleet = fleetOf(
    ...HOSTS.map((name) => host(name, { VCPU: 8 })),
    pool('east', { DISK_GB: 200 }, HOSTS.slice(0, 150)),
    pool('west', { DISK_GB: 100 }, HOSTS.slice(150)),
  );
  const engine = new Engine(fleet);
  engine.place(NEEDS, 1);
  const trees = new Set(fleet.hosts.values());
  const checks = CONSTRAINTS.map((constraint) => vi.spyOn(constraint, 'admits'));

  change(fleet);
  const decision = engine.place(NEEDS, 1);

  const checked = checks.flatMap(({ mock }) => mock.calls.map(([{ name }]) => name));
  const regrown = [...fleet.hosts.values()].filter((tree) => !trees.has(tree)).map(({ name }) => name);
  return {
    chosen: 'placements' in decision && decision.placements[0]?.host,
    visited: [...new Set([...checked, ...regrown])].sort(),
  };
}

function applyAll(fleet: Fleet, entities: ReturnType<typeof host>): void {
  for (const entity of entities) fleet.apply(entity, true);
}

test('with no change, only the best host is visited', () => {
  expect(afterChange(() => {})).toEqual({ chosen: 'h000', visited: ['h000'] });
});

test('a host that changes is the only other one visited', () => {
  const outcome = afterChange((fleet) => applyAll(fleet, host('h200', { VCPU: 4 })));
  expect(outcome).toEqual({ chosen: 'h000', visited: ['h000', 'h200'] });
});

test('a pool that shrinks moves the choice without a visit to its hosts', () => {
  const shrunk = host('east', { DISK_GB: 50 }, { shared: true, capabilities: ['storage:ssd'] });
  expect(afterChange((fleet) => applyAll(fleet, shrunk))).toEqual({ chosen: 'h150', visited: ['h150'] });
});

test('a pool that is disabled moves the choice without a visit to its hosts', () => {
  const outcome = afterChange((fleet) =>
    fleet.apply({ type: 'condition', provider: 'east', status: 'disabled' }, true),
  );
  expect(outcome).toEqual({ chosen: 'h150', visited: ['h150'] });
});

test('a pool that fills up costs a visit only to the host that filled it', () => {
  const outcome = afterChange((fleet) =>
    fleet.hold({ host: 'h007', allocations: { east: { DISK_GB: 195 } } }, []),
  );
  expect(outcome).toEqual({ chosen: 'h150', visited: ['h007', 'h150'] });
});
