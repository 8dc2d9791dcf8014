import { beforeAll, expect, it } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { type Assignment, type ColdStart, randomColdStart, runInBerth } from './cold-start.ts';
import { pacemakerVersion, runInPacemaker } from './crm-simulate.ts';
import { SEED } from './seed.ts';

const SINGLE_NODES = 200;
const CLUSTERS = 100;
const QUARTERS = ['highest', 'second', 'third', 'lowest'];

const runningIn = (assignment: Assignment): string[] => [...assignment.keys()].sort();
const oneByOne = (rng: Rng, { resources }: ColdStart) => rng.shuffle(resources).map((resource) => [resource]);

/** Names the overloaded nodes, and the stopped resources that would fit on some node if its lower priorities left. */
function violationsIn({ nodes, resources }: ColdStart, assignment: Assignment): string[] {
  const fits = (some: ColdStart['resources'], { capacity }: ColdStart['nodes'][number]) =>
    Object.entries(capacity).every(
      ([kind, max]) => some.reduce((sum, { needs }) => sum + (needs[kind] ?? 0), 0) <= max,
    );
  const on = (node: string, above = 0) =>
    resources.filter(({ name, priority }) => assignment.get(name) === node && priority > above);
  const overloaded = nodes.filter((node) => !fits(on(node.name), node));
  const wronglyStopped = resources.filter(
    (resource) =>
      !assignment.has(resource.name) &&
      nodes.some((node) => fits([resource, ...on(node.name, resource.priority)], node)),
  );
  return [...overloaded, ...wronglyStopped].map(({ name }) => name);
}

beforeAll(async () => console.log(`${await pacemakerVersion()}, seed ${SEED}`));

it('on one node, Berth runs exactly what Pacemaker runs, in whatever order the boots arrive', async () => {
  const rng = new Rng(SEED);
  const totals = { running: 0, stopped: 0 };
  for (let round = 0; round < SINGLE_NODES; round++) {
    const start = randomColdStart(rng, 1);
    const expected = runningIn(await runInPacemaker(start, 'balanced'));
    for (const arrivals of [[rng.shuffle(start.resources)], oneByOne(rng, start)])
      expect(runningIn(await runInBerth(start, arrivals, {})), JSON.stringify(start)).toEqual(expected);
    totals.running += expected.length;
    totals.stopped += start.resources.length - expected.length;
  }
  console.table({ [`${SINGLE_NODES} single nodes`]: totals });
  expect(Math.min(totals.running, totals.stopped)).toBeGreaterThan(SINGLE_NODES);
});

it("without the capacity limit, Berth runs everything, as Pacemaker's default does", async () => {
  const start = randomColdStart(new Rng(SEED), 3);
  const everything = start.resources.map(({ name }) => name).sort();
  expect(runningIn(await runInPacemaker(start, 'default'))).toEqual(everything);
  expect(runningIn(await runInBerth(start, [start.resources], { limitCapacity: false }))).toEqual(everything);
});

it('on several nodes, neither scheduler overloads a node or stops a resource in favour of a lower priority', async () => {
  const rng = new Rng(SEED);
  const schedulers: Record<string, (start: ColdStart) => Promise<Assignment>> = {
    'Pacemaker, balanced': (start) => runInPacemaker(start, 'balanced'),
    'Pacemaker, minimal': (start) => runInPacemaker(start, 'minimal'),
    'Berth, spread': (start) => runInBerth(start, [rng.shuffle(start.resources)], { strategy: 'spread' }),
    'Berth, pack': (start) => runInBerth(start, [rng.shuffle(start.resources)], { strategy: 'pack' }),
    'Berth, spread, one by one': (start) => runInBerth(start, oneByOne(rng, start), { strategy: 'spread' }),
    'Berth, pack, one by one': (start) => runInBerth(start, oneByOne(rng, start), { strategy: 'pack' }),
  };
  const table: Record<string, Record<string, number>> = {};
  const count = (row: string, { resources }: ColdStart, runs: (name: string) => boolean): void => {
    const counts = table[row] ?? Object.fromEntries([...QUARTERS, 'all'].map((column) => [column, 0]));
    for (const [place, { name }] of resources.entries()) {
      const quarter = QUARTERS[Math.floor((place * QUARTERS.length) / resources.length)] ?? '';
      for (const column of runs(name) ? [quarter, 'all'] : []) counts[column] = (counts[column] ?? 0) + 1;
    }
    table[row] = counts;
  };
  for (let round = 0; round < CLUSTERS; round++) {
    const start = randomColdStart(rng, rng.between(2, 8));
    count('Asked for', start, () => true);
    for (const [scheduler, run] of Object.entries(schedulers)) {
      const assignment = await run(start);
      expect(violationsIn(start, assignment), `${scheduler}: ${JSON.stringify(start)}`).toEqual([]);
      count(scheduler, start, (name) => assignment.has(name));
    }
  }
  console.log(`Resources that run in ${CLUSTERS} clusters, by quarter of priority:`);
  console.table(table);
});
