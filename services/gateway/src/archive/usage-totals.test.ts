import { runAtOnce } from '@berth/base';
import { expect, test } from 'vitest';
import type { Block } from './block-file.ts';
import { summarizeUsage, usageBetween } from './usage-totals.ts';

const HOUR_MS = 3_600_000;

test('a tenant that returns after all its earlier use has expired is counted from 0', () => {
  const blocks: Block[] = [];
  const add = (hour: number, tenant: string, level: number, expiredUntil: number): void => {
    const time = hour * HOUR_MS;
    const lines = Buffer.from(`${JSON.stringify({ time, reset: true, levels: [[tenant, 'VCPU', level]] })}\n`);
    const summary = summarizeUsage(lines, blocks.at(-1), expiredUntil * HOUR_MS);
    blocks.push({ from: time, to: time, lines: () => lines, summary: () => summary });
  };
  add(0, 'returns', 100, 0);
  add(1, 'other', 0, 0);
  add(2, 'other', 0, 0);
  add(3, 'returns', 5, 2);
  expect(String(blocks[3]?.summary())).not.toContain('returns');
  const { items } = runAtOnce(usageBetween({ blocks: blocks.slice(2), since: 2 * HOUR_MS }, {}, 4 * HOUR_MS));
  expect(items).toEqual([{ tenant: 'returns', class: 'VCPU', hours: 5 }]);
});
