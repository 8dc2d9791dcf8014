import { type InputTopic, labelOf, topicOf } from '@berth/contracts';
import { expect, test } from 'vitest';
import { Dice } from '../../peers/dice.ts';
import { Traffic } from '../simulation/traffic.ts';
import { corrupt, mangle } from './mangle.ts';
import { Target } from './target.fixture.ts';

const SEEDS = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 4) }, (_, index) => index + 1);
const TURNS = 250;
const INPUTS: InputTopic[] = ['reports', 'commands', 'requests'];

async function prepare(seed: number): Promise<{ dice: Dice; target: Target; traffic: Traffic }> {
  const [dice, target] = [new Dice(seed), await Target.start()];
  const traffic = new Traffic(dice, target.auditor.register);
  await target.cluster.sendTogether(traffic.opening('greedy'));
  return { dice, target, traffic };
}

test.for(SEEDS)('every mangled message is answered, and harms nothing (seed %i)', async (seed) => {
  const { dice, target, traffic } = await prepare(seed);
  const donors = dice.times(20, 20, () => traffic.next());
  const statuses = new Set<string | undefined>();
  for (let turn = 0; turn < TURNS; turn++) {
    const original = traffic.next();
    const message = dice.chance(0.25) ? original : mangle(original, donors, dice);
    const text = JSON.stringify(message);
    const value = dice.chance(0.15) ? corrupt(text, dice) : text;
    const topic = dice.chance(0.03) ? dice.pick(INPUTS) : topicOf(original);
    const { answer } = await target.feed({ topic, key: null, value });
    if (topic !== 'reports' || (value === text && labelOf(message).id))
      expect(answer, String(value)).toBeDefined();
    if (answer?.status === 'invalid') expect(answer.reason?.message).toMatch(/\w/);
    statuses.add(answer?.status);
    if (dice.chance(0.02)) await target.cluster.advance(dice.pick([30, 400]));
  }
  expect([...statuses]).toEqual(expect.arrayContaining(['invalid', 'applied', 'refused', 'released']));
  await target.expectToServe();
});

test.for(SEEDS)('a forged claim is judged like any other (seed %i)', async (seed) => {
  const { dice, target, traffic } = await prepare(seed);
  const genuine: Array<{ source?: object; request?: object }> = [];
  const statuses = new Set<string>();
  for (let turn = 0; turn < TURNS / 2; turn++) {
    const message = traffic.next();
    const { claims } = await target.feed({
      topic: topicOf(message),
      key: null,
      value: JSON.stringify(message),
    });
    genuine.push(...claims.map(({ value }) => JSON.parse(String(value))));
    if (genuine.length === 0) continue;
    const recent = genuine.slice(-15);
    const { source, request, ...model } = dice.pick(recent);
    // Under a source and an id that are still open, and in a partition that the cell's scheduler doesn't read.
    const anew = {
      source: { partition: 7, from: turn, offset: turn },
      request: { ...request, id: `f${turn}` },
    };
    const forgery = mangle({ ...model, ...(source && anew) }, recent, dice) as {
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
