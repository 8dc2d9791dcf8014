// Each fault strikes a site under load, and waits until the view is whole and current again.
import { Redis } from 'ioredis';
import type { Site } from './site.ts';

export async function flushRedis(site: Site): Promise<void> {
  await tellRedis(site, 'FLUSHALL');
  await untilMended(site);
}

/** Callers must be served while it is away. It comes back with its last dump, if it has one. */
export async function killRedis(site: Site): Promise<void> {
  await site.servers.redis.kill();
  await site.traffic.progress();
  await site.servers.redis.start();
  await untilMended(site);
}

export async function restoreOldDump(site: Site): Promise<void> {
  await tellRedis(site, 'SAVE');
  await site.traffic.progress();
  await killRedis(site);
}

export async function tellRedis({ redisUrl }: Site, command: string): Promise<void> {
  const redis = new Redis(redisUrl);
  await redis.call(command).finally(() => redis.disconnect());
}

async function untilMended({ traffic, cell }: Site): Promise<void> {
  await traffic.progress();
  await cell.untilViewIsFresh();
}
