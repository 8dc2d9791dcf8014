import { DEFAULT_HEARTBEAT_SECONDS, type Discovery, HEARTBEATS_PER_TTL, type RawReport } from '../reports/source.ts';
import type { FilesystemSize } from './filesystem-size.ts';
import { type PoolSettings, SETTINGS_FILE } from './settings-file.ts';

export function poolReport(pool: PoolSettings, totalGb: number, heartbeatSeconds: number): RawReport {
  const value = {
    type: 'provider.inventory',
    provider: pool.name,
    shared: true,
    inventory: { DISK_GB: { total: totalGb, reserved: Math.min(pool.reserved?.DISK_GB ?? 0, totalGb) } },
    capabilities: pool.capabilities ?? [],
    topology: pool.topology,
    // The last host to report a pool sets its TTL, so the TTL must also suit hosts with the default interval.
    ttlSeconds: HEARTBEATS_PER_TTL * Math.max(heartbeatSeconds, DEFAULT_HEARTBEAT_SECONDS),
  };
  return { value, where: `${SETTINGS_FILE}, pool ${pool.name}` };
}

/**
 * A host with a broken mount omits the pool, and does not report it as empty or unavailable, because the problem may
 * affect only this host. The pool is marked down only when no host reports it.
 */
export function discoverPool(pool: PoolSettings, size: FilesystemSize, heartbeatSeconds: number): Discovery {
  const prefix = `not reporting the pool ${pool.name}`;
  if ('error' in size) return { rawReports: [], problems: [`${prefix}: ${size.error}`] };
  if (!size.isMountPoint) return { rawReports: [], problems: [`${prefix}: ${pool.path} is not a mount point`] };
  const isOverReserved = (pool.reserved?.DISK_GB ?? 0) > size.totalGb;
  const problems = isOverReserved ? [`the pool ${pool.name} is smaller than what is reserved of it`] : [];
  return { rawReports: [poolReport(pool, size.totalGb, heartbeatSeconds)], problems };
}
