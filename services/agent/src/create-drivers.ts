import { hash } from 'node:crypto';
import { resolve } from 'node:path';
import { type Context, FatalError } from '@berth/base';
import type { Driver } from './driver/driver.ts';
import { findHooks, HooksDriver } from './hooks/hooks-driver.ts';
import { prepareParent } from './process/cgroups.ts';
import { ProcessDriver } from './process/process-driver.ts';
import { canEnter, lookUpUser } from './process/supervisor.ts';
import type { AgentFlags } from './settings.ts';

/** What the reporter has found on this machine in its latest round. */
interface LocalFacts {
  poolPaths: ReadonlyMap<string, string>;
  providerNames: ReadonlySet<string>;
}

export function noLocalFacts(): LocalFacts {
  return { poolPaths: new Map(), providerNames: new Set() };
}

/** Checks what the named driver needs, and returns the function that makes one for a host. */
export async function createDrivers(
  flags: AgentFlags,
  folder: string,
  facts: LocalFacts,
  { logger }: Context,
): Promise<(host: string) => Driver> {
  if (flags.driver === 'hooks') {
    if (flags.hooks === undefined) throw new FatalError('the hooks driver needs --hooks, the folder with its programs');
    const programs = resolve(flags.hooks);
    const hooks = findHooks(programs);
    const subfolderOf = (host: string): string => (flags.providers === undefined ? 'local' : hash('sha256', host));
    return (host) => new HooksDriver({ host, programs, folder: `${folder}/hooks/${subfolderOf(host)}` }, hooks);
  }
  if (flags.providers !== undefined)
    throw new FatalError(
      `the ${flags.driver} driver runs instances on this machine; --providers needs the hooks driver`,
    );
  if (flags.driver === 'process') {
    const user = await lookUpUser(flags.user);
    if (!flags.stopAll && !(await canEnter(user, folder)))
      logger.warn({ folder }, "the jobs' user can't enter the data folder, so HOME won't work; set another --data-dir");
    const parentCgroup = await prepareParent().catch(({ message: cause }: Error) => {
      logger.warn({ cause }, "can't create cgroups, so the jobs' CPU and memory are not limited");
      return undefined;
    });
    return () => new ProcessDriver({ folder, user, parentCgroup });
  }
  // Only this driver needs the XML library.
  const { LibvirtDriver } = await import('./libvirt/libvirt-driver.ts');
  return (host) =>
    new LibvirtDriver({
      host,
      uri: flags.libvirtUri,
      peerUri: flags.peerUri,
      migrationAddress: flags.migrationAddress,
      imageFolders: flags.images.map((each) => resolve(each)),
      diskFolder: resolve(flags.disks),
      networks: flags.networks,
      allowXml: flags.allowXml ?? false,
      pools: async () => facts.poolPaths,
      hasProvider: (name) => facts.providerNames.has(name),
    });
}
