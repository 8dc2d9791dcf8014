// Each fault strikes a site under load, mends it, and waits until every caller is served again.
import type { TetheredProcess } from '../../../deploy/local/tethered-process.ts';
import type { ServiceName } from '../../integration/running-cell.ts';
import type { Site } from './site.ts';

export async function killOldest(site: Site, service: ServiceName): Promise<void> {
  await killAndReplace(site, site.all(service)[0] as TetheredProcess);
}

export async function killStandby(site: Site): Promise<void> {
  await killAndReplace(site, (await site.writers()).standby);
}

/** Gives the seconds until the standby answered. */
export async function killActive(site: Site): Promise<number> {
  const replace = await site.kill((await site.writers()).active);
  const seconds = await secondsToAnswer(site);
  await replace();
  await site.traffic.progress();
  return seconds;
}

/** Gives the seconds until the standby answered. The frozen one wakes in the belief that it is still the writer. */
export async function freezeActive(site: Site): Promise<number> {
  const { active } = await site.writers();
  process.kill(active.pid, 'SIGSTOP');
  const seconds = await secondsToAnswer(site).finally(() => process.kill(active.pid, 'SIGCONT'));
  await site.writers();
  await site.traffic.progress();
  return seconds;
}

export async function killEverything(site: Site, meanwhile: () => Promise<unknown>): Promise<void> {
  const successors = await Promise.all(Array.from(site.living, (service) => site.kill(service)));
  await meanwhile();
  await Promise.all(successors.map((launch) => launch()));
  await site.traffic.progress();
}

async function killAndReplace(site: Site, service: TetheredProcess): Promise<void> {
  await (await site.kill(service))();
  await site.traffic.progress();
}

/** It times a request, which takes a scheduler as well as the new writer. */
async function secondsToAnswer({ cell }: Site): Promise<number> {
  const start = performance.now();
  await cell.sendOne({ type: 'release', workload: 'nothing' });
  return (performance.now() - start) / 1000;
}
