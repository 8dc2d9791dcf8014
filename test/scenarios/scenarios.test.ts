import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readScenario, runScenario, startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';
import { commitOneAtATime } from '../properties/history/one-at-a-time.ts';

const files = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.yaml'))
  .sort();

async function expectToPass(file: string): Promise<void> {
  const steps = await readScenario([join(import.meta.dirname, file)]);
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());

  const failures: string[] = [];
  for await (const event of runScenario(steps, cluster)) {
    if (event.kind === 'failure') failures.push(...event.differences.map((each) => `${event.where}: ${each}`));
  }

  expect(failures, failures.join('\n')).toEqual([]);
}

test.for(files)('%s', async (file) => {
  await expectToPass(file);
});

test.for(files.filter((file) => file.startsWith('priority')))('%s, with claims checked one at a time', async (file) => {
  commitOneAtATime();
  await expectToPass(file);
});
