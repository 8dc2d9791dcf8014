import { it } from 'vitest';
import { addPartitions, restartBroker, restartOnCompactedLedger } from '../faults/real/kafka-faults.ts';
import { restoreOldDump } from '../faults/real/redis-faults.ts';
import { freezeActive } from '../faults/real/service-faults.ts';
import { startSite } from '../faults/real/site.ts';
import { expectSoundBooks } from '../faults/real/verdict.ts';
import { describeWithOwnServers } from './servers.ts';

// The short form of `npm run test:faults`, with the faults that no other test here has.
describeWithOwnServers('a cell under load', () => {
  it('keeps sound books through a frozen writer, an old dump, added partitions, compaction and a broker restart', async () => {
    const site = await startSite({ eagerCompaction: true });
    await freezeActive(site);
    await restoreOldDump(site);
    await addPartitions(site, 12);
    await restartOnCompactedLedger(site);
    await restartBroker(site);
    await expectSoundBooks(site);
  }, 600_000);
});
