import { describe, inject } from 'vitest';
import type { Cgroup } from '../../services/agent/src/process/cgroups.ts';

export interface Servers {
  readonly kafkaBrokers: string[];
  readonly redisUrl: string;
}

/** The servers and programs that the global set-up obtained. It reports missing ones at the end of the run. */
interface TestDependencies {
  readonly servers: Servers | undefined;
  readonly kcat: string | undefined;
  readonly promtool: string | undefined;
  readonly openssl: boolean;
  readonly localKafka: boolean;
  readonly localRedis: boolean;
  readonly linux: boolean;
  readonly cgroup: Cgroup | undefined;
  readonly libvirt: boolean;
  /** The path of its disk image. */
  readonly linuxGuest: string | undefined;
}

declare module 'vitest' {
  interface ProvidedContext {
    provisions: TestDependencies;
  }
}

const provisions = inject('provisions');

/** For tests that use the shared Kafka and Redis. Those may be the developer's own, so do nothing destructive. */
export const describeWithServers = describeIf(provisions.servers);

/** For tests that use kcat as well as the shared servers. */
export const describeWithKcat = describeIf(provisions.servers && provisions.kcat);

/** For tests that use promtool as well as the shared servers. */
export const describeWithPromtool = describeIf(provisions.servers && provisions.promtool);

/** For tests that start a Redis of their own, to stop or flush it. */
export const describeWithOwnRedis = describeIf(provisions.localRedis);

/** For tests that start both a Kafka and a Redis of their own. */
export const describeWithOwnServers = describeIf(provisions.localKafka && provisions.localRedis);

/** For tests that make certificates, and need no server. */
export const describeWithCertificates = describeIf(provisions.openssl);

/** For tests that start their own Kafka and Redis with TLS certificates. */
export const describeWithSecuredServers = describeIf(
  provisions.localKafka && provisions.localRedis && provisions.openssl,
);

/** For tests of the agent, which runs only there. */
export const describeOnLinux = describeIf(provisions.linux);

export const describeWithServersOnLinux = describeIf(provisions.servers && provisions.linux);

/** For tests that limit jobs, in cgroups under `parentCgroup`. */
export const describeWithCgroups = describeIf(provisions.linux && provisions.cgroup);
export const parentCgroup = provisions.cgroup;

/** For tests that start libvirt daemons of their own. */
export const describeWithLibvirt = describeIf(provisions.libvirt);

/** For tests that boot Linux under those. */
export const describeWithLinuxGuest = describeIf(provisions.libvirt && provisions.linuxGuest);

export function linuxGuest(): string {
  if (provisions.linuxGuest === undefined) throw new Error('Call linuxGuest() inside describeWithLinuxGuest');
  return provisions.linuxGuest;
}

export function servers(): Servers {
  if (provisions.servers === undefined) throw new Error('Call servers() inside describeWithServers');
  return provisions.servers;
}

export function kcat(): string {
  if (provisions.kcat === undefined) throw new Error('Call kcat() inside describeWithKcat');
  return provisions.kcat;
}

export function promtool(): string {
  if (provisions.promtool === undefined) throw new Error('Call promtool() inside describeWithPromtool');
  return provisions.promtool;
}

function describeIf(available: unknown): (name: string, body: () => void) => void {
  return (name, body) => {
    // `describe.skip` would still run the body, which may use what is missing.
    if (available) describe(name, body);
    else describe.skip(name);
  };
}
