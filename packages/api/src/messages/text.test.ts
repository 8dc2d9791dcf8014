import { expect, test } from 'vitest';
import { didYouMean } from './text.ts';

test.for([
  ['VPCU', 'VCPU', ' (did you mean VCPU?)'],
  ['memory', 'MEMORY_MB', ' (did you mean MEMORY_MB?)'],
  ['ssd', 'storage:ssd', ' (did you mean storage:ssd?)'],
  ['FPGA', 'VCPU', ''],
  ['database', 'h1', ''],
])('%s gets the suggestion %s only if the two are similar', ([unknown, known, wanted]) => {
  expect(didYouMean(unknown, [known])).toBe(wanted);
});

test('a name is not compared with those of a large fleet', () => {
  const hosts = (length: number) => Array.from({ length }, (_, index) => `host-${index}`);
  expect([didYouMean('hots-7', hosts(2000)), didYouMean('hots-7', hosts(2001))]).toEqual([
    ' (did you mean host-7?)',
    '',
  ]);
});
