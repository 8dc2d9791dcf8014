import { audit } from '@berth/audit';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { COMMIT_KEY, type Commit, type Entity, entityKey, ledgerRecord } from '@berth/state';
import { MemoryLog, type OutgoingRecord } from '@berth/transport';
import { expect, onTestFinished } from 'vitest';
import { at, NEVER_ABORTED, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';

export const host = (provider: string, rack: string, VCPU: unknown = 4) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU },
  topology: { rack },
  children: [{ provider: `${provider}/gpu`, inventory: { GPU: 1 } }],
});
export const boot = (workload: string, VCPU: number, fields = {}) => ({
  type: 'boot',
  workload,
  resources: { VCPU },
  hosts: { only: ['h1'] },
  ...fields,
});
export const policy = (settings: object) => ({ type: 'policy.set', policy: settings });
export const metadata = (values: object) => ({
  type: 'aggregate.set',
  aggregate: 'a',
  providers: ['h1'],
  metadata: values,
});
export const group = (rule: object) => ({ groups: [{ name: 'g', ...rule }] });

/** Starts a cell with three hosts and sends each message in a commit of its own. */
export async function cellAfter(...messages: object[]): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  for (const message of [host('h1', 'r1'), host('h2', 'r1'), host('h3', 'r2'), ...messages])
    expect((await cluster.sendOne(message)).status).toMatch(/applied|placed|moving|booked/);
  return cluster;
}

export async function recordsOf({ log }: VirtualCluster): Promise<OutgoingRecord[]> {
  return (await readToEnd(log, at('ledger'))).map(({ key, value }) => ({ topic: 'ledger', key, value }));
}

export async function auditOf(cluster: VirtualCluster, records: readonly OutgoingRecord[]) {
  const log = new MemoryLog({ clock: cluster.clock });
  await log.append(records);
  return audit(log, undefined, NEVER_ABORTED);
}

/**
 * The cell's ledger records, and then a forged commit that writes these entities, or deletes those with `isDeleted`.
 */
export async function withForgedCommit(cluster: VirtualCluster, entities: object[], fields: Partial<Commit> = {}) {
  const records = await recordsOf(cluster);
  const last: Commit = JSON.parse(String(records.at(-1)?.value));
  const commit = {
    ...last,
    sequence: last.sequence + 1,
    changes: entities.length,
    claimsIssued: 99,
    ...fields,
  };
  const planted = (entities as Entity[]).map((entity) =>
    ledgerRecord(entityKey(entity), 'isDeleted' in entity ? undefined : entity),
  );
  return [...records, ...planted, ledgerRecord(COMMIT_KEY, commit)];
}
