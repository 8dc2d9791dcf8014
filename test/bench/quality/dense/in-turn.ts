import { startVirtualCluster } from '@berth/simulator';
import type { Answer } from '../../recount.ts';

/** Sets up a fleet in the simulator, and sends each boot after the answer to the one before. */
export async function sendInTurn(
  strategy: string,
  inventories: readonly unknown[],
  boots: readonly unknown[],
): Promise<Answer[]> {
  const cluster = await startVirtualCluster();
  try {
    const setUp = [{ type: 'policy.set', policy: { strategy } }, ...inventories];
    const failure = (await cluster.sendTogether(setUp)).find(({ status }) => status !== 'applied');
    if (failure) throw new Error(`the fleet was not accepted: ${JSON.stringify(failure)}`);
    const answers: Answer[] = [];
    for (const boot of boots) answers.push(await cluster.sendOne(boot));
    return answers;
  } finally {
    await cluster.stop();
  }
}
