import { setMaxListeners } from 'node:events';
import { Agent, get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { AssignmentsDocument } from '@berth/api';

/**
 * Polls the assignments of each host through the gateway, as its agent would, until the signal aborts. It uses plain
 * `node:http`, because the agents share the machine with what is measured.
 */
export async function pollAssignments(url: string, hosts: readonly string[], signal: AbortSignal): Promise<void> {
  const agent = new Agent({ keepAlive: true, maxFreeSockets: hosts.length });
  setMaxListeners(0, signal);
  signal.addEventListener('abort', () => agent.destroy());
  async function poll(host: string): Promise<void> {
    for (let query = ''; !signal.aborted; ) {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        get(`${url}/v1/providers/${host}/assignments${query}`, { agent }, resolve).on('error', reject);
      });
      const body = await json(response);
      if (response.statusCode !== 200) throw new Error(`the agent of ${host} got ${JSON.stringify(body)}`);
      query = `?after=${(body as AssignmentsDocument).revision}`;
    }
  }
  await Promise.all(hosts.map(poll)).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}
