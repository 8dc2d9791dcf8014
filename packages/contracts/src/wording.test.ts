import { expect, test } from 'vitest';
import { suggestion } from './wording.ts';

test.for([
  ['VPCU', 'VCPU', ' (did you mean VCPU?)'],
  ['memory', 'MEMORY_MB', ' (did you mean MEMORY_MB?)'],
  ['ssd', 'storage:ssd', ' (did you mean storage:ssd?)'],
  ['FPGA', 'VCPU', ''],
  ['database', 'h1', ''],
])('%s leads to %s only if the two are alike', ([unknown, known, wanted]) => {
  expect(suggestion(unknown, [known])).toBe(wanted);
});
