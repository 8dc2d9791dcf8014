// Each function kills or freezes a service under load, restores it, and waits until every caller is served again.
import type { SupervisedProcess } from '../../../deploy/local/child-process.ts';
import type { ServiceName } from '../../harness/running-cell.ts';
import type { Deployment } from './deployment.ts';

export async function killOldest(deployment: Deployment, service: ServiceName): Promise<void> {
  await killAndReplace(deployment, deployment.all(service)[0] as SupervisedProcess);
}

export async function killStandby(deployment: Deployment): Promise<void> {
  await killAndReplace(deployment, (await deployment.writers()).standby);
}

/** Returns the seconds until the standby answered. */
export async function killActive(deployment: Deployment): Promise<number> {
  const replace = await deployment.kill((await deployment.writers()).active);
  const seconds = await secondsToAnswer(deployment);
  await replace();
  await deployment.traffic.untilAllServed();
  return seconds;
}

/**
 * Returns the seconds until the standby answered. The frozen process then resumes as a zombie that believes it is still
 * the writer.
 */
export async function freezeActive(deployment: Deployment): Promise<number> {
  const { active } = await deployment.writers();
  process.kill(active.pid, 'SIGSTOP');
  const seconds = await secondsToAnswer(deployment).finally(() => process.kill(active.pid, 'SIGCONT'));
  await deployment.writers();
  await deployment.traffic.untilAllServed();
  return seconds;
}

export async function killEverything(deployment: Deployment, meanwhile: () => Promise<unknown>): Promise<void> {
  const successors = await Promise.all(Array.from(deployment.running, (service) => deployment.kill(service)));
  await meanwhile();
  await Promise.all(successors.map((launch) => launch()));
  await deployment.traffic.untilAllServed();
}

async function killAndReplace(deployment: Deployment, service: SupervisedProcess): Promise<void> {
  await (await deployment.kill(service))();
  await deployment.traffic.untilAllServed();
}

/** Times one request, which needs a scheduler as well as the new writer. */
async function secondsToAnswer({ cell }: Deployment): Promise<number> {
  const start = performance.now();
  await cell.sendOne({ type: 'release', workload: 'nothing' });
  return (performance.now() - start) / 1000;
}
