// npm run test:simulation -- FIRST [LAST] [--trace]
import { parseArgs } from 'node:util';
import { simulate } from './simulation.ts';

const { values, positionals } = parseArgs({
  options: { trace: { type: 'boolean' } },
  allowPositionals: true,
});
const [first = Number.NaN, last = first] = positionals.map(Number);
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(last) || last < first) {
  console.error('usage: npm run test:simulation -- FIRST [LAST] [--trace]');
  process.exit(2);
}

const totals = new Map<string, number>();
let failures = 0;
for (let seed = first; seed <= last; seed++) {
  const { counts, failure } = await simulate(seed, values.trace ? console.log : undefined);
  for (const [event, count] of counts) totals.set(event, (totals.get(event) ?? 0) + count);
  if (!failure) continue;
  failures += 1;
  console.log(`seed ${seed} broke ${failure.rule}: ${failure.message}`);
}
for (const event of [...totals.keys()].sort()) console.log(`${String(totals.get(event)).padStart(9)}  ${event}`);
const { user, system } = process.cpuUsage();
console.log(`${failures} of ${last - first + 1} seeds failed, in ${Math.round((user + system) / 1e6)} s of CPU`);
process.exitCode = failures > 0 ? 1 : 0;
