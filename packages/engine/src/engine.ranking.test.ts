import { CONSTRAINTS, type Fleet, needsOf } from '@berth/state';
import { afterEach, expect, test, vi } from 'vitest';
import { Engine } from './engine.ts';
import { fleetOf, host, pool, times } from './testing/fleet.fixture.ts';

const HOSTS = times(300, (index) => `h${String(index).padStart(3, '0')}`);
const NEEDS = needsOf({ resources: { VCPU: 1, DISK_GB: 10 } });

afterEach(() => vi.restoreAllMocks());

/** Applies `change` after the ranking is cached. Pool `east` serves the first half of the hosts, `west` the rest. */
function afterChange(change: (fleet: Fleet) => void) {
  const fleet = fleetOf(
    ...HOSTS.map((name) => host(name, { VCPU: 8 })),
    pool('east', { DISK_GB: 200 }, HOSTS.slice(0, 150)),
    pool('west', { DISK_GB: 100 }, HOSTS.slice(150)),
  );
  const engine = new Engine(fleet);
  engine.findOrExplain(NEEDS, 1);
  const trees = new Set(fleet.hosts.values());
  const checks = CONSTRAINTS.map((constraint) => vi.spyOn(constraint, 'admits'));

  change(fleet);
  const result = engine.findOrExplain(NEEDS, 1);

  const checked = checks.flatMap(({ mock }) => mock.calls.map(([{ name }]) => name));
  const rebuilt = [...fleet.hosts.values()].filter((tree) => !trees.has(tree)).map(({ name }) => name);
  return {
    chosen: 'placements' in result && result.placements[0]?.host,
    visited: [...new Set([...checked, ...rebuilt])].sort(),
  };
}

function applyAll(fleet: Fleet, entities: ReturnType<typeof host>): void {
  for (const entity of entities) fleet.apply(entity, true);
}

test('with no change, only the best host is visited', () => {
  expect(afterChange(() => {})).toEqual({ chosen: 'h000', visited: ['h000'] });
});

test('after a host changes, only that host and the best host are visited', () => {
  const outcome = afterChange((fleet) => applyAll(fleet, host('h200', { VCPU: 4 })));
  expect(outcome).toEqual({ chosen: 'h000', visited: ['h000', 'h200'] });
});

test("shrinking a pool changes the choice without visiting the pool's hosts", () => {
  const shrunk = host('east', { DISK_GB: 50 }, { shared: true, capabilities: ['storage:ssd'] });
  expect(afterChange((fleet) => applyAll(fleet, shrunk))).toEqual({ chosen: 'h150', visited: ['h150'] });
});

test("disabling a pool changes the choice without visiting the pool's hosts", () => {
  const outcome = afterChange((fleet) =>
    fleet.apply({ type: 'condition', provider: 'east', status: 'disabled' }, true),
  );
  expect(outcome).toEqual({ chosen: 'h150', visited: ['h150'] });
});

test('filling a pool visits only the host that filled it and the new best host', () => {
  const outcome = afterChange((fleet) =>
    fleet.addTentatively({ host: 'h007', allocations: { east: { DISK_GB: 195 } } }, []),
  );
  expect(outcome).toEqual({ chosen: 'h150', visited: ['h007', 'h150'] });
});
