import { type InputTopic, labelOf, topicOf } from '@berth/api';
import { expect, test } from 'vitest';
import { Rng } from '../../harness/rng.ts';
import { ExternalTraffic } from '../simulation/external-traffic.ts';
import { Traffic } from '../simulation/traffic.ts';
import { FuzzTarget } from './fuzz-target.fixture.ts';
import { corrupt, mutate } from './mutate.ts';

const SEEDS = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 3) }, (_, index) => index + 1);
const ROUNDS = 250;
const INPUTS: InputTopic[] = ['reports', 'commands', 'requests'];

async function prepare(seed: number): Promise<{ rng: Rng; target: FuzzTarget; traffic: Traffic }> {
  const [rng, target] = [new Rng(seed), await FuzzTarget.start()];
  const traffic = new Traffic(rng, target.auditor.state, target.cluster.clock);
  await target.cluster.sendTogether(traffic.initialMessages('greedy'));
  return { rng, target, traffic };
}

test.for(SEEDS)('every mutated message is answered, and breaks nothing (seed %i)', async (seed) => {
  const { rng, target, traffic } = await prepare(seed);
  const external = new ExternalTraffic(rng, target.auditor.state);
  await target.cluster.sendOne(external.first());
  const next = () => (rng.chance(0.15) ? external : traffic).next();
  const donors = rng.times(20, 20, next);
  const statuses = new Set<string | undefined>();
  for (let round = 0; round < ROUNDS; round++) {
    const original = next();
    const message = rng.chance(0.25) ? original : mutate(original, donors, rng);
    const text = JSON.stringify(message);
    const value = rng.chance(0.15) ? corrupt(text, rng) : text;
    const topic = rng.chance(0.03) ? rng.pick(INPUTS) : topicOf(original);
    const { answer } = await target.feed({ topic, key: null, value });
    if (topic !== 'reports' || (value === text && labelOf(message).id)) expect(answer, String(value)).toBeDefined();
    if (answer?.status === 'invalid') expect(answer.reason?.message).toMatch(/\w/);
    statuses.add(answer?.status);
    if (rng.chance(0.02)) await target.cluster.advance(rng.pick([30, 400]));
  }
  expect([...statuses]).toEqual(expect.arrayContaining(['invalid', 'applied', 'refused', 'released']));
  await target.expectToServe();
});

test.for(SEEDS)('a forged claim is checked like any other (seed %i)', async (seed) => {
  const { rng, target, traffic } = await prepare(seed);
  const genuine: Array<{ source?: object; request?: object }> = [];
  const statuses = new Set<string>();
  for (let round = 0; round < ROUNDS / 2; round++) {
    const message = traffic.next();
    const { claims } = await target.feed({
      topic: topicOf(message),
      key: null,
      value: JSON.stringify(message),
    });
    genuine.push(...claims.map(({ value }) => JSON.parse(String(value))));
    if (genuine.length === 0) continue;
    const recent = genuine.slice(-15);
    const { source, request, ...model } = rng.pick(recent);
    // Use an unsettled offset and a new id, in a partition that the cell's scheduler doesn't read.
    const unused = {
      source: { partition: 7, from: round, offset: round },
      request: { ...request, id: `f${round}` },
    };
    const forgery = mutate({ ...model, ...(source && unused) }, recent, rng) as {
      source?: { partition?: unknown };
    };
    if (forgery.source?.partition === 0) continue;
    const { results } = await target.feed({ topic: 'claims', key: null, value: JSON.stringify(forgery) });
    for (const { status } of results) statuses.add(status);
  }
  expect(statuses).toContain('invalid');
  expect(statuses.size).toBeGreaterThan(1);
  await target.expectToServe();
});
