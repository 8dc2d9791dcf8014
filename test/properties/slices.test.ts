import type { Definition } from '@berth/api';
import { Engine, SlicedSearch, SliceEnded } from '@berth/engine';
import { arrangementOf, Fleet, needsOf, TentativeChanges, withPlacements } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { CaseCounter } from './random/case-counter.ts';
import { parseDefinition, randomFlavor, randomGroup, randomHostRules } from './random/requests.ts';
import { changeAtRandom, hostNames, randomWorld, type World } from './random/world.ts';

const HOSTS = hostNames(36);

/** Runs `work` on a clock that ends a slice at nearly every chance. Returns its result and the number of slices. */
function inSlices<Result>(engine: Engine, work: () => Result, between = () => {}): [Result, number] {
  let [readings, slices] = [0, 1];
  // A search that backtracks would take thousands of slices, so the clock stops after a while.
  const search = new SlicedSearch({ now: () => 10 * (slices > 30 ? readings : ++readings) });
  for (; ; slices++) {
    try {
      return [engine.within(search, work), slices];
    } catch (error) {
      if (!(error instanceof SliceEnded)) throw error;
      between();
    }
  }
}

function usageOf(fleet: Fleet) {
  return [...fleet.providers()].map(({ name, used, occupants }) => [name, [...used].sort(), occupants]);
}

/** The oracle places a world's first instances, which is slow, so the requests share a few worlds. */
function forRandomRequests(worlds: number, run: (world: World, definition: Definition, random: Rng) => void) {
  for (let seed = 1; seed <= worlds; seed++) {
    const random = new Rng(seed);
    const world = randomWorld(random, HOSTS);
    for (let request = 0; request < 12; request++) {
      const groups = random.times(0, 2, () => randomGroup(random, random.chance(0.5)));
      const named = groups.map((group, index) => ({ ...group, name: `new${index}` }));
      const rules = randomHostRules(random, HOSTS, 0.05);
      run(world, parseDefinition(randomFlavor(random), { groups: named, priority: request % 2 }, rules), random);
    }
  }
}

const taskOf = (definition: Definition, count: number) => ({
  needs: needsOf(definition),
  instances: [...Array(count).keys()],
});

test('a decision in slices is the decision in one piece, and leaves the fleet as it was after each', () => {
  const cases = new CaseCounter();
  forRandomRequests(2, ({ fleet }, definition, random) => {
    const task = taskOf(definition, random.pick([1, 2, 3, 9]));
    const decide = (engine: Engine) => engine.place(task, true) ?? engine.explain(task.needs, task.instances.length);
    const [engine, before] = [new Engine(fleet), JSON.stringify(usageOf(fleet))];
    const whole = decide(new Engine(fleet));

    const unchanged = () => expect(JSON.stringify(usageOf(fleet))).toBe(before);
    const [sliced, slices] = inSlices(engine, () => decide(engine), unchanged);

    expect(sliced, JSON.stringify(definition)).toEqual(whole);
    if (slices > 2) cases.add('code' in whole ? 'refused' : 'placed');
  });
  expect(cases.rarerThan(3, ['placed', 'refused'])).toEqual([]);
});

test('so is a decision whose choice of devices backtracks for long', () => {
  const cases = new CaseCounter();
  for (let seed = 1; seed <= 40; seed++) {
    const random = new Rng(seed);
    const fleet = new Fleet();
    for (const provider of hostNames(3)) {
      const children = [0, 1, 2, 3].map((index) => ({
        provider: `${provider}/${index}`,
        inventory: { GPU: { total: random.between(48, 56) } },
      }));
      fleet.apply({ type: 'provider', provider, children }, true);
    }
    const share = random.pick([1, 2]);
    const parts = Array.from({ length: 12 / share }, () => ({ resources: { GPU: 2 * random.between(6, 11) } }));
    const task = taskOf({ parts }, random.between(1, 3) * share);
    const decide = (engine: Engine) => engine.place(task, true) ?? engine.explain(task.needs, task.instances.length);
    const [engine, whole] = [new Engine(fleet), decide(new Engine(fleet))];

    const [sliced, slices] = inSlices(engine, () => decide(engine));

    expect(sliced, `seed ${seed}`).toEqual(whole);
    if (slices > 5) cases.add('code' in whole ? 'refused' : 'placed');
  }
  expect(cases.rarerThan(3, ['placed', 'refused'])).toEqual([]);
});

test('what a search in slices places fits the fleet as it is at the end, whatever has changed meanwhile', () => {
  let placed = 0;
  forRandomRequests(2, (world, definition, random) => {
    const { fleet } = world;
    const [engine, task] = [new Engine(fleet), taskOf(definition, 12)];
    let changes = 0;
    const change = () => void (changes++ < 4 && changeAtRandom(random, world, HOSTS));

    const [found] = inSlices(engine, () => engine.findWithPreemption(task.needs, 12, 'eviction'), change);

    if (!found) return;
    placed += 1;
    const tasks = [withPlacements(task, found.placements)];
    expect(arrangementOf(tasks, found.victims, fleet)?.victims.length).toBe(found.victims.length);
  });
  expect(placed).toBeGreaterThan(4);
});

test('a rebalance in slices leaves out the moves of instances that were released meanwhile', () => {
  const world = randomWorld(new Rng(3), HOSTS);
  const engine = new Engine(world.fleet);
  const rebalance = () => engine.rebalance({ goal: 'spread' });
  const whole = rebalance();
  const [sliced, slices] = inSlices(engine, rebalance);
  expect(sliced).toEqual(whole);
  const released = whole.moves[0]?.workload as string;

  let slice = 1;
  const [outdated] = inSlices(engine, rebalance, () => void (++slice === slices && world.release(released)));

  expect(outdated.cut).toBe(true);
  expect(outdated.moves).toEqual(whole.moves.slice(1));
});

test('each member of a large group goes to the host that a scan finds cheapest', () => {
  let compared = 0;
  forRandomRequests(3, ({ fleet }, definition) => {
    const [engine, needs] = [new Engine(fleet), needsOf(definition)];
    // A soft affinity group chooses a further domain by its room.
    if (needs.memberships.some(({ policy, soft }) => policy === 'affinity' && soft)) return;
    TentativeChanges.whatIf(fleet, (tentative) => {
      for (let member = 0; member < 8; member++) {
        const costs = [...fleet.hosts.values()].flatMap((host) => engine.evaluateHost(host, needs).cost ?? []);
        const [proposal] = engine.find(needs, 1) ?? [];
        expect(proposal === undefined).toBe(costs.length === 0);
        if (!proposal) return;
        const { cost } = engine.evaluateHost(fleet.hosts.get(proposal.host) as never, needs);
        expect(cost).toBeCloseTo(Math.min(...costs), 8);
        tentative.add(proposal, needs.memberships);
        compared += 1;
      }
    });
  });
  expect(compared).toBeGreaterThan(100);
});
