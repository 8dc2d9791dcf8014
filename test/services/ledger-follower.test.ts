import { runUntilFirstExit } from '@berth/base';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import type { LogRecord } from '@berth/transport';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LedgerFollower, LedgerGapError } from '../../packages/state/src/ledger/ledger-follower.ts';

const inventory = (provider: string, VCPU = 1) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU },
});

async function startWithHosts(): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await cluster.sendTogether([inventory('gone'), inventory('kept')]);
  return cluster;
}

/** Reads to the end of the ledger and stops, which lets the log compact past the follower. */
function catchUp(follower: LedgerFollower, { context }: VirtualCluster): Promise<void> {
  return runUntilFirstExit(context, [(inner) => follower.follow(inner, 1000), (inner) => follower.catchUp(inner)]);
}

/** Deletes a host, and keeps writing until compaction has dropped its tombstone. */
async function deleteAndCompact(cluster: VirtualCluster): Promise<void> {
  await cluster.sendOne({ type: 'provider.delete', provider: 'gone' });
  const providers = Array.from({ length: 2000 }, (_, index) => `h${index}`);
  for (let round = 0; round < 7; round++)
    await cluster.sendOne({
      type: 'aggregate.set',
      aggregate: 'churn',
      providers: round % 2 ? [] : providers,
    });
}

/** Makes the readers that are opened from now on see only some of the records. */
function showOnly(cluster: VirtualCluster, choose: (records: readonly LogRecord[]) => LogRecord[]): void {
  const open = cluster.log.reader.bind(cluster.log);
  vi.spyOn(cluster.log, 'reader').mockImplementation(() => {
    const reader = open();
    return {
      poll: async (...request) =>
        (await reader.poll(...request)).map((slice) => ({ ...slice, records: choose(slice.records) })),
      close: () => reader.close(),
    };
  });
}

const hostsOf = ({ state }: LedgerFollower) => [...state.fleet.hosts.keys()].sort();

test('a follower fails if the ledger was compacted past it, and a new one reads the right state', async () => {
  const cluster = await startWithHosts();
  const [behind, fresh] = [
    new LedgerFollower(cluster.log, cluster.context),
    new LedgerFollower(cluster.log, cluster.context),
  ];
  await catchUp(behind, cluster);
  await deleteAndCompact(cluster);

  await expect(catchUp(behind, cluster)).rejects.toThrow(LedgerGapError);
  await catchUp(fresh, cluster);
  expect(hostsOf(fresh)).toEqual(['kept']);
});

test('a tombstone that is missing from an otherwise complete transaction is detected', async () => {
  const cluster = await startWithHosts();
  const follower = new LedgerFollower(cluster.log, cluster.context);
  await catchUp(follower, cluster);
  await cluster.sendOne({ type: 'provider.delete', provider: 'gone' });
  showOnly(cluster, (records) => records.filter(({ value }) => value !== null));

  await expect(catchUp(follower, cluster)).rejects.toThrow(LedgerGapError);
});

test('changes do not show before their commit record has been read', async () => {
  const cluster = await startWithHosts();
  const follower = new LedgerFollower(cluster.log, cluster.context);
  await catchUp(follower, cluster);
  await cluster.sendOne(inventory('new'));
  showOnly(cluster, (records) => records.slice(0, -1));

  await catchUp(follower, cluster);
  expect(hostsOf(follower)).toEqual(['gone', 'kept']);
});
