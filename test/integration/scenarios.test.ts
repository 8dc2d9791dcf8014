import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readScenario, runScenario, type Step } from '@berth/simulator';
import { expect, it } from 'vitest';
import { newCell, serveInProcess } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

const FOLDER = join(import.meta.dirname, '../scenarios/core');

/**
 * Keeps a scenario's steps up to its first `sim.advance`, because real time can't be advanced. The test's title says
 * what is left out.
 */
async function inRealTime(file: string) {
  const steps = await readScenario([join(FOLDER, file)]);
  const advance = steps.findIndex(({ type }) => type === 'sim.advance');
  if (advance < 0) return { title: `${file} passes`, steps };
  const before = steps.slice(0, advance);
  if (!before.some(expectsSomething)) return { title: `${file} needs virtual time for all it expects`, steps: [] };
  return { title: `${file} passes up to its first sim.advance; the rest needs virtual time`, steps: before };
}

function expectsSomething(step: Step): boolean {
  return 'messages' in step ? step.messages.some((sending) => sending.expect) : step.type === 'sim.expect';
}

const files = readdirSync(FOLDER).filter((file) => file.endsWith('.yaml'));
const scenarios = await Promise.all(files.sort().map(inRealTime));

describeWithServers('over Kafka and Redis', () => {
  for (const { title, steps } of scenarios) {
    it.skipIf(steps.length === 0)(title, async () => {
      const cell = newCell();
      serveInProcess(cell);

      const failures: string[] = [];
      for await (const event of runScenario(steps, cell)) {
        if (event.kind === 'failure') failures.push(...event.differences.map((each) => `${event.where}: ${each}`));
      }

      expect(failures).toEqual([]);
    });
  }
});
