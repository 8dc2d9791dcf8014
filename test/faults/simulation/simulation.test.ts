import { commandSchemas, reportSchemas, requestSchemas } from '@berth/api';
import { expect, test } from 'vitest';
import { BEHAVIOURS } from './behaviours.ts';
import { FAULTS } from './fault-injector.ts';
import { simulate } from './simulation.ts';

const SEEDS = 150;
const CLAIMS = 'claim refusal plan referral invalid landing reservation relocation shedding obstacle step rebalancing';

test(`the invariants hold for ${SEEDS} seeds, which meet every fault, message and kind of recovery`, {
  timeout: 600_000,
}, async () => {
  const met = new Set<string>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { failure, counts } = await simulate(seed);
    expect(failure, `replay it with: npm run test:simulation -- ${seed} --trace`).toBeUndefined();
    for (const event of counts.keys()) met.add(event);
  }
  const wanted = [
    ...FAULTS.map((fault) => `faults: ${fault}`),
    ...Object.keys({ ...reportSchemas, ...commandSchemas, ...requestSchemas }).map((type) => `sent: ${type}`),
    ...CLAIMS.split(' ').map((type) => `claims: ${type}`),
    ...['claim', 'landing', 'relocation'].flatMap((type) => [
      `claims: ${type} with its group`,
      `claims: ${type} that evicts`,
    ]),
    ...BEHAVIOURS,
    ...['a resize that evicts', 'a confirmed stop', 'a change of several providers'],
    ...['a new duration', 'a quota taken back', 'a booking that evicts'],
    ...['over-quota', 'expired', 'finished', 'forbidden'].map((code) => `reasons: ${code}`),
    ...[
      'took over',
      'loaded the snapshot',
      'solved a batch',
      'live views compared',
      'results: repeat',
      'results: evicted',
    ],
  ];
  expect(wanted.filter((event) => !met.has(event))).toEqual([]);
});

test('a seed determines the whole run', async () => {
  const traceOf = async (seed: number): Promise<string[]> => {
    const lines: string[] = [];
    await simulate(seed, (line) => lines.push(line));
    return lines;
  };
  const first = await traceOf(1);
  expect(await traceOf(2)).not.toEqual(first);
  expect(await traceOf(1)).toEqual(first);
});
