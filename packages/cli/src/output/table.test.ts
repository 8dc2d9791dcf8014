import { expect, test } from 'vitest';
import { resultLines } from './result-lines.ts';
import { alignColumns } from './table.ts';

test('columns line up after wide characters, combining marks and escapes', () => {
  expect(alignColumns(['host', '主机', 'e\u0301', '\u0007'].map((name) => [name, 'x']))).toEqual([
    'host    x',
    '主机    x',
    'e\u0301       x',
    '\\u0007  x',
  ]);
});

test("a result's notes line up after a name in wide characters", () => {
  const line = (workload: string) =>
    resultLines({ type: 'result', id: 'r', workload, status: 'released', dryRun: true })[0];
  expect(line('网站')).toBe(line('site').replace('site', '网站'));
});

test('a placement that waits for a victim on another host says so', () => {
  const placements = [{ instance: 0, claim: 'c2', host: 'h2', allocations: { h2: { VCPU: 1 } }, startsAfter: ['c1'] }];
  const [, line] = resultLines({ type: 'result', id: 'r', workload: 'a', status: 'placed', placements });
  expect(line).toMatch(/claim c2 .* starts after the stop of c1$/);
});
