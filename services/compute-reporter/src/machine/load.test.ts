import { pbkdf2Sync } from 'node:crypto';
import { systemClock } from '@berth/runtime';
import { expect, it } from 'vitest';
import { Trial } from '../reporter.fixture.ts';
import { thisMachine } from './this-machine.ts';

it("puts this machine's load in its heartbeat", async () => {
  const survey = thisMachine({ name: 'h1' });
  // On the trial's clock, the wait for the disk would pass for the pause between two rounds.
  const trial = new Trial((seconds, context) => survey(seconds, { ...context, clock: systemClock }));
  const loadWhileBusy = async () => {
    pbkdf2Sync('work', 'salt', 200_000, 64, 'sha512');
    const [heartbeat] = (await trial.round()).filter((report) => report.type === 'provider.heartbeat');
    return heartbeat?.load;
  };

  await expect.poll(async () => (await loadWhileBusy())?.cpu, { timeout: 30_000 }).toBeGreaterThan(0);
  expect((await loadWhileBusy())?.memory).toBeGreaterThan(0);
});
