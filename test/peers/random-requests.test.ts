import { beforeAll, expect, it } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { AGREED, type Comparison, compare, DISAGREED, SEVERAL, withImport } from './comparison.ts';
import { DIFFERENCES } from './differences.ts';
import { createFleet, providersOf } from './fleet.ts';
import { PLACEMENT_VERSION, withPlacement } from './placement-server.ts';
import { randomFleet } from './random-fleet.ts';
import { randomRequest } from './random-request.ts';
import { allocateRandomly } from './random-usage.ts';
import { isEmpty, queryOf, termsOf } from './request.ts';
import { SEED } from './seed.ts';

const FLEETS = 10;
const REQUESTS_PER_FLEET = 200;
const MIN_OF_EACH_OUTCOME = 25;

type FleetComparison = Comparison & { readonly fleet: number };

const FEATURES: Record<string, (comparison: FleetComparison) => boolean> = {
  'unsuffixed group': ({ request }) => !isEmpty(request.resources),
  'suffixed groups': ({ request }) => request.groups.length > 0,
  'required traits': ({ request }) => request.groups.some(({ traits }) => traits.require),
  'forbidden traits': ({ request }) => request.groups.some(({ traits }) => traits.forbid),
  'any-of traits': ({ request }) => request.groups.some(({ traits }) => traits.anyOf),
  root_required: ({ request }) => termsOf(request.rootTraits).length > 0,
  member_of: ({ request }) => termsOf(request.memberOf).length > 0,
  'group_policy=isolate': ({ request }) => request.isolate && request.groups.length > 1,
  same_subtree: ({ request }) => request.sameSubtree.length > 0,
  'resourceless group': ({ request }) => request.groups.some(({ resources }) => isEmpty(resources)),
};

/** Each kind of provider is recognized by the names that `randomFleet` gives. */
const SUPPLIERS = { 'a child': /_/, 'a pool': /^pool/, 'bare metal': /^metal/ };

const comparisons: FleetComparison[] = [];
const built = { providers: 0, consumers: 0 };

beforeAll(async () => {
  const rng = new Rng(SEED);
  for (let number = 0; number < FLEETS; number++) await compareOnNewFleet(number, rng);
  console.log(`Placement ${PLACEMENT_VERSION}, PEERS_SEED=${SEED}:`, { fleets: FLEETS, ...built });
});

function compareOnNewFleet(number: number, rng: Rng): Promise<void> {
  return withPlacement(async (placement) => {
    const fleet = randomFleet(rng);
    await createFleet(placement, fleet);
    built.providers += providersOf(fleet).length;
    built.consumers += await allocateRandomly(placement, rng);
    await withImport(placement, async (cell) => {
      for (let asked = 0; asked < REQUESTS_PER_FLEET; asked++) {
        comparisons.push({
          fleet: number,
          ...(await compare(randomRequest(rng), cell, { placement, fleet })),
        });
      }
    });
  });
}

function countPlaced(some: readonly FleetComparison[]): { placed: number; refused: number } {
  const placed = some.filter(({ allocations }) => allocations).length;
  return { placed, refused: some.length - placed };
}

it("places exactly when Placement has a candidate, and chooses one of Placement's", () => {
  const outcomes = [AGREED, ...DIFFERENCES.map(({ name }) => name), SEVERAL, DISAGREED];
  const given = (wanted: string): FleetComparison[] => comparisons.filter(({ outcome }) => outcome === wanted);
  console.table(Object.fromEntries(outcomes.map((outcome) => [outcome, countPlaced(given(outcome))])));
  expect(comparisons).toHaveLength(FLEETS * REQUESTS_PER_FLEET);
  expect(
    given(DISAGREED).map(({ fleet, request, allocations }) => ({
      fleet,
      query: queryOf(request),
      allocations,
    })),
  ).toEqual([]);
});

it('both places and refuses many requests with each feature', () => {
  const rows = Object.entries(FEATURES).map(([name, has]) => [name, countPlaced(comparisons.filter(has))] as const);
  console.table({ all: countPlaced(comparisons), ...Object.fromEntries(rows) });
  for (const [name, { placed, refused }] of rows) {
    expect(Math.min(placed, refused), name).toBeGreaterThanOrEqual(MIN_OF_EACH_OUTCOME);
  }
});

it('allocates from children, pools and bare metal', () => {
  const countAllocatingFrom = (pattern: RegExp): number =>
    comparisons.filter(({ allocations = {} }) => Object.keys(allocations).some((name) => pattern.test(name))).length;
  const rows = Object.entries(SUPPLIERS).map(
    ([name, pattern]) => [name, { placed: countAllocatingFrom(pattern) }] as const,
  );
  console.table(Object.fromEntries(rows));
  for (const [name, { placed }] of rows) expect(placed, name).toBeGreaterThanOrEqual(MIN_OF_EACH_OUTCOME / 2);
});
