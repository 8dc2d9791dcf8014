import { it } from 'vitest';
import { expectConsistentState } from '../faults/real/consistency.ts';
import { startDeployment } from '../faults/real/deployment.ts';
import { addPartitions, restartBroker, restartOnCompactedLedger } from '../faults/real/kafka-faults.ts';
import { restoreOldDump } from '../faults/real/redis-faults.ts';
import { freezeActive } from '../faults/real/service-faults.ts';
import { describeWithOwnServers } from './servers.ts';

// A short form of `npm run test:faults`, with the faults that no other integration test covers.
describeWithOwnServers('a cell under load', () => {
  it('stays consistent through a frozen writer, an old Redis dump, added partitions, compaction and a broker restart', async () => {
    const deployment = await startDeployment({ eagerCompaction: true });
    await freezeActive(deployment);
    await restoreOldDump(deployment);
    await addPartitions(deployment, 12);
    await restartOnCompactedLedger(deployment);
    await restartBroker(deployment);
    await expectConsistentState(deployment);
  }, 600_000);
});
