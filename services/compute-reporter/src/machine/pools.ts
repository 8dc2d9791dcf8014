import { BEATS_PER_TTL, DEFAULT_HEARTBEAT_SECONDS, type Draft } from '../source.ts';
import type { Reading } from './filesystem-gauge.ts';
import { type PoolSettings, SETTINGS_FILE } from './settings.ts';

export function poolDraft(pool: PoolSettings, totalGb: number, heartbeatSeconds: number): Draft {
  const value = {
    type: 'provider.inventory',
    provider: pool.name,
    shared: true,
    inventory: { DISK_GB: { total: totalGb, reserved: Math.min(pool.reserved?.DISK_GB ?? 0, totalGb) } },
    capabilities: pool.capabilities ?? [],
    topology: pool.topology,
    // The last host to report a pool sets its ttl, which a host with a slower beat must still be able to meet.
    ttlSeconds: BEATS_PER_TTL * Math.max(heartbeatSeconds, DEFAULT_HEARTBEAT_SECONDS),
  };
  return { value, where: `${SETTINGS_FILE}, pool ${pool.name}` };
}

/**
 * A host with a broken mount says nothing about the pool, rather than that it is empty or unavailable: the fault
 * may be this host's alone. The pool goes down only when no host vouches for it.
 */
export function surveyPool(
  pool: PoolSettings,
  reading: Reading,
  heartbeatSeconds: number,
): { draft?: Draft; trouble?: string } {
  const leftOut = `not reporting the pool ${pool.name}`;
  if ('fault' in reading) return { trouble: `${leftOut}: ${reading.fault}` };
  if (!reading.isMountPoint) return { trouble: `${leftOut}: ${pool.path} is not a mount point` };
  const draft = poolDraft(pool, reading.totalGb, heartbeatSeconds);
  const overReserved = (pool.reserved?.DISK_GB ?? 0) > reading.totalGb;
  return overReserved
    ? { draft, trouble: `the pool ${pool.name} is smaller than what is reserved of it` }
    : { draft };
}
