import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Allocations } from '@berth/api';
import { execa } from 'execa';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import type { AssignedInstance, LocalInstance } from '../../../services/agent/src/driver/driver.ts';
import { assigned, driverContext } from '../../../services/agent/src/driver/driver-suite.fixture.ts';
import { LibvirtDriver, type LibvirtOptions } from '../../../services/agent/src/libvirt/libvirt-driver.ts';
import { type LibvirtHost, type LibvirtHosts, startLibvirtHosts } from './libvirt-hosts.fixture.ts';

export const SMALL = { VCPU: 1, MEMORY_MB: 128 };
export const REMOVE = { graceMs: 0, keepData: false };
export const KEEP = { graceMs: 0, keepData: true };

export interface TestHost extends LibvirtHost {
  readonly driver: LibvirtDriver;
  driverWith(options: Partial<LibvirtOptions>): LibvirtDriver;
  list(): Promise<LocalInstance[]>;
  states(): Promise<string[]>;
  /** Starts an instance, by default a small one that idles. */
  start(allocations?: Allocations, spec?: unknown): Promise<AssignedInstance>;
}

/** Daemons for the tests of one `describe`. Each test finds them empty. */
export function useHosts(...names: string[]): { host(name: string): TestHost; all(): LibvirtHosts } {
  let all: LibvirtHosts;
  beforeAll(async () => {
    all = await startLibvirtHosts(names);
  });
  beforeEach(async () => {
    for (const host of all.hosts) await host.reset();
    for (const pool of all.pools.values()) await rm(join(pool, 'berth'), { recursive: true, force: true });
  });
  afterAll(() => all?.stop());
  return { all: () => all, host: (name) => testHostOf(all.hosts[names.indexOf(name)] as LibvirtHost) };
}

function testHostOf(host: LibvirtHost): TestHost {
  const driverWith = (options: Partial<LibvirtOptions>): LibvirtDriver =>
    new LibvirtDriver({ ...host.options, ...options });
  const [driver, context] = [driverWith({}), driverContext()];
  return {
    ...host,
    driver,
    driverWith,
    list: () => driver.list(context),
    states: async () => (await driver.list(context)).map(({ state }) => state),
    async start(allocations = { [host.name]: SMALL }, spec = { image: 'idles' }) {
      const instance = assigned(spec, { host: host.name, allocations });
      await driver.start(instance, context);
      return instance;
    },
  };
}

/** The same instance under another claim. */
export function reassigned(instance: AssignedInstance, host: string, allocations: Allocations): AssignedInstance {
  return { ...instance, label: { ...instance.label, host, allocations, claim: `${instance.label.claim}+` } };
}

export async function filesIn(...path: string[]): Promise<string[]> {
  return (await readdir(join(...path)).catch(() => [])).sort();
}

/** Changes a qcow2 disk that no guest has open, so that `hasData` can tell it from a new copy of its image. */
export async function writeData(disk: string): Promise<void> {
  await execa('qemu-io', ['-f', 'qcow2', '-c', 'write -P 0x5a 512k 4k', disk]);
}

export async function hasData(disk: string): Promise<boolean> {
  const words = ['-f', 'qcow2', '-r', '--force-share', '-c', 'read -P 0x5a 512k 4k', disk];
  return !(await execa('qemu-io', words, { reject: false })).failed;
}

export async function gigabytesOf(disk: string): Promise<number> {
  const { stdout } = await execa('qemu-img', ['info', '-f', 'qcow2', '--force-share', '--output=json', disk]);
  return JSON.parse(stdout)['virtual-size'] / 2 ** 30;
}
