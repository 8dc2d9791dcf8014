import { expect, test } from 'vitest';
import { expectConsistentState } from './consistency.ts';
import { startDeployment } from './deployment.ts';
import { addPartitions, loseBroker, restartBroker, restartOnCompactedLedger } from './kafka-faults.ts';
import { flushRedis, killRedis, restoreOldDump } from './redis-faults.ts';
import { freezeActive, killActive, killOldest, killStandby } from './service-faults.ts';

function report(what: string, seconds: readonly number[]): void {
  console.log(
    `${what}, in seconds: ${seconds
      .toSorted((a, b) => a - b)
      .map((each) => each.toFixed(1))
      .join(' ')}`,
  );
}

test('50 SIGKILLs: ten each of the active placement-state, its standby, a scheduler, the gateway and the reporter', async () => {
  const deployment = await startDeployment();
  const takeovers: number[] = [];
  for (let round = 0; round < 10; round++) {
    takeovers.push(await killActive(deployment));
    await killStandby(deployment);
    for (const service of ['scheduler', 'gateway', 'compute-reporter'] as const) await killOldest(deployment, service);
  }
  report("From SIGKILL to the standby's answer", takeovers);
  console.log(await expectConsistentState(deployment));
});

test('the active placement-state is frozen until its standby takes over, and then resumed, five times', async () => {
  const deployment = await startDeployment();
  const takeovers: number[] = [];
  for (let round = 0; round < 5; round++) takeovers.push(await freezeActive(deployment));
  report("From SIGSTOP to the standby's answer", takeovers);
  console.log(await expectConsistentState(deployment));
});

test('Redis is flushed, killed and restored from an old dump; partitions are added; the only broker is killed and restarted', async () => {
  const deployment = await startDeployment();
  for (const partitions of [12, 16]) {
    for (const fault of [flushRedis, killRedis, restoreOldDump]) await fault(deployment);
    await addPartitions(deployment, partitions);
    await restartBroker(deployment);
  }
  console.log(await expectConsistentState(deployment));
});

test('every service restarts on a ledger that was compacted, with tombstones and aborted transactions, three times', async () => {
  const deployment = await startDeployment({ eagerCompaction: true });
  for (let round = 0; round < 3; round++) await restartOnCompactedLedger(deployment);
  console.log(await expectConsistentState(deployment));
});

test('each of three brokers is lost in turn', async () => {
  const deployment = await startDeployment({ brokers: 3 });
  expect(await deployment.externalClient.settingsOf(deployment.topic('ledger'))).toMatchObject({
    'min.insync.replicas': '2',
  });
  const pauses: number[] = [];
  for (const broker of deployment.servers.brokers) pauses.push(await loseBroker(deployment, broker));
  report("From a broker's SIGKILL until every caller was served again", pauses);
  console.log(await expectConsistentState(deployment));
});
