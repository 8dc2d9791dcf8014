import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { BERTH_COMMAND } from '../../deploy/local/service-process.ts';
import { emptyCell } from './berth.fixture.ts';

/** Masks the time of day, and the commit number, which depends on how reports were batched. */
const withoutVolatileParts = (text: string) => text.replace(/^[\d-]+T[\d:]+Z|at commit \d+/gm, '…').trimEnd();

async function consoleStepsIn(page: string) {
  const text = await readFile(new URL(page, import.meta.url), 'utf8');
  return [...text.matchAll(/^```console\n(.*?)^```$/gms)]
    .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
    .map((step) => ({
      command: step.split('\n', 1)[0],
      output: withoutVolatileParts(step.replace(/.*\n/, '')),
    }));
}

test("the tutorial's commands print what it shows", { timeout: 180_000 }, async () => {
  const cell = await emptyCell();
  const env = { BERTH_URL: cell.url, NODE: process.execPath, BERTH: BERTH_COMMAND };
  const shell = (command: string) =>
    execa('sh', ['-c', `berth() { "$NODE" "$BERTH" "$@"; }; exec 2>&1; ${command}`], { env, reject: false });
  const steps = await consoleStepsIn('../../docs/guides/tutorial.md');
  expect(steps.length).toBeGreaterThan(15);
  let watcher: Awaited<ReturnType<typeof cell.watch>>;
  for (const [index, { command, output }] of steps.entries()) {
    // The tutorial shows a watch after the command whose events it prints, so the watch is started first.
    const next = steps[index + 1]?.command;
    if (next?.startsWith('berth watch')) watcher = await cell.watch(...next.split(' ').slice(2), '--limit', '2');
    // Waiting instances are placed in the background, after the result that freed their capacity.
    if (command === 'berth workloads')
      await expect.poll(() => cell.get('/v1/waiting'), cell.pollOptions).toMatchObject({ items: [] });
    const printed = command.startsWith('berth watch') ? (await watcher.ended).all : (await shell(command)).stdout;
    expect(withoutVolatileParts(printed), command).toBe(output);
  }
});
