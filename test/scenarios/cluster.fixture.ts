import type { AssignmentsDocument, ProviderDocument, Result } from '@berth/api';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { readAssignments, readProviders } from '@berth/state/view';
import { onTestFinished } from 'vitest';

export const host = (provider: string, VCPU: number, more: object = {}) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU },
  ...more,
});

/** The request's id is `boot-` followed by the workload's name. */
export const boot = (workload: string, VCPU: number, more: object = {}) => ({
  type: 'boot',
  id: `boot-${workload}`,
  workload,
  resources: { VCPU },
  ...more,
});

export const policy = (settings: object) => ({ type: 'policy.set', policy: settings });

export const setStatus = (provider: string, status: string) => ({
  type: 'provider.set',
  id: `${status}-${provider}`,
  provider,
  status,
});

export const report = (event: 'started' | 'failed', provider: string, workload: string, instance = 0) => ({
  type: `instance.${event}`,
  provider,
  workload,
  instance,
});

/** Starts a cluster for one test, and sends it these messages. */
export async function clusterAfter(...messages: object[]): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await notificationsAfter(cluster, ...messages);
  return cluster;
}

/** Sends the messages one by one, and returns the notifications that they cause. */
export async function notificationsAfter(cluster: VirtualCluster, ...messages: object[]): Promise<Result[]> {
  for (const message of messages) await cluster.sendOne(message);
  return cluster.takeNotifications();
}

export async function providerOf({ view }: VirtualCluster, name: string): Promise<ProviderDocument> {
  return (await readProviders(view, [name])).rows[0] as ProviderDocument;
}

export async function assignmentsOf({ view }: VirtualCluster, name: string): Promise<AssignmentsDocument> {
  const [usage] = (await view.get([['usage', name]])).rows;
  return (await readAssignments(view, name, String(usage))).rows;
}
