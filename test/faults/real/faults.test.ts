import { expect, test } from 'vitest';
import { addPartitions, loseBroker, restartBroker, restartOnCompactedLedger } from './kafka-faults.ts';
import { flushRedis, killRedis, restoreOldDump } from './redis-faults.ts';
import { freezeActive, killActive, killOldest, killStandby } from './service-faults.ts';
import { startSite } from './site.ts';
import { expectSoundBooks } from './verdict.ts';

function report(what: string, seconds: readonly number[]): void {
  console.log(
    `${what}, in seconds: ${seconds
      .toSorted((a, b) => a - b)
      .map((each) => each.toFixed(1))
      .join(' ')}`,
  );
}

test('50 SIGKILLs: ten each of the active placement-state, its standby, a scheduler, the gateway and the reporter', async () => {
  const site = await startSite();
  const takeovers: number[] = [];
  for (let round = 0; round < 10; round++) {
    takeovers.push(await killActive(site));
    await killStandby(site);
    for (const service of ['scheduler', 'gateway', 'compute-reporter'] as const)
      await killOldest(site, service);
  }
  report("From SIGKILL to the standby's answer", takeovers);
  console.log(await expectSoundBooks(site));
});

test('the active placement-state is frozen until its standby takes over, and then woken, five times', async () => {
  const site = await startSite();
  const takeovers: number[] = [];
  for (let round = 0; round < 5; round++) takeovers.push(await freezeActive(site));
  report("From SIGSTOP to the standby's answer", takeovers);
  console.log(await expectSoundBooks(site));
});

test('Redis is flushed, killed and set back; partitions are added; the only broker is killed and restarted', async () => {
  const site = await startSite();
  for (const partitions of [12, 16]) {
    for (const fault of [flushRedis, killRedis, restoreOldDump]) await fault(site);
    await addPartitions(site, partitions);
    await restartBroker(site);
  }
  console.log(await expectSoundBooks(site));
});

test('every service restarts on a ledger that was compacted, with tombstones and aborted transactions, three times', async () => {
  const site = await startSite({ eagerCompaction: true });
  for (let round = 0; round < 3; round++) await restartOnCompactedLedger(site);
  console.log(await expectSoundBooks(site));
});

test('each of three brokers is lost in turn', async () => {
  const site = await startSite({ brokers: 3 });
  expect(await site.outsider.settingsOf(site.topic('ledger'))).toMatchObject({ 'min.insync.replicas': '2' });
  const pauses: number[] = [];
  for (const broker of site.servers.brokers) pauses.push(await loseBroker(site, broker));
  report("From a broker's SIGKILL until every caller was served again", pauses);
  console.log(await expectSoundBooks(site));
});
