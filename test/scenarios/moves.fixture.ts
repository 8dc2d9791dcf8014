import { startReports } from '@berth/api';
import { audit } from '@berth/audit';
import type { VirtualCluster } from '@berth/simulator';
import { expect } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { clusterAfter, notificationsAfter } from './cluster.fixture.ts';

export async function movingIn(cluster: VirtualCluster): Promise<string[]> {
  return (await cluster.workloads()).flatMap(({ workload, instances }) =>
    instances.flatMap(({ instance, move }) => (move ? `${workload}#${instance}` : [])),
  );
}

export async function acknowledge(cluster: VirtualCluster): Promise<void> {
  await cluster.sendTogether(startReports(await cluster.workloads()));
}

/** Acknowledges the moves until there are none, and returns how many there were each time. */
export async function wavesOf(cluster: VirtualCluster): Promise<number[]> {
  const waves = [];
  for (let moving = await movingIn(cluster); moving.length > 0; moving = await movingIn(cluster)) {
    waves.push(moving.length);
    await acknowledge(cluster);
  }
  expect((await audit(cluster.log, cluster.view, NEVER_ABORTED)).violations).toEqual([]);
  return waves;
}

export async function runningCluster(before: object[], after: object[]): Promise<VirtualCluster> {
  const cluster = await clusterAfter(...before);
  await acknowledge(cluster);
  await notificationsAfter(cluster, ...after);
  return cluster;
}
