// Each function injects a Redis fault into a deployment under load, and waits until the view is complete and current
// again.
import { sendToRedis } from '../../harness/redis-commands.ts';
import type { Deployment } from './deployment.ts';

export async function flushRedis(deployment: Deployment): Promise<void> {
  await sendToRedis(deployment.redisUrl, 'FLUSHALL');
  await untilRecovered(deployment);
}

/** Callers must be served while Redis is down. It restarts with its last dump, if it has one. */
export async function killRedis(deployment: Deployment): Promise<void> {
  await deployment.servers.redis.kill();
  await deployment.traffic.untilAllServed();
  await deployment.servers.redis.start();
  await untilRecovered(deployment);
}

export async function restoreOldDump(deployment: Deployment): Promise<void> {
  await sendToRedis(deployment.redisUrl, 'SAVE');
  await deployment.traffic.untilAllServed();
  await killRedis(deployment);
}

async function untilRecovered({ traffic, cell }: Deployment): Promise<void> {
  await traffic.untilAllServed();
  await cell.untilViewIsFresh();
}
