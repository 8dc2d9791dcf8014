import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { openEvents } from './events.ts';
import type { GatewayConnection } from './gateway-connection.ts';

test('a stream that the gateway ends at every resumption gives up after resumeMs', async () => {
  const failure = JSON.stringify({ error: { code: 'unavailable', message: "can't read results" } });
  const streamText = async () => Readable.from([`: listening at a\nid: a\n\nevent: end\ndata: ${failure}\n\n`]);
  const connection = { origin: 'the gateway', streamText } as unknown as GatewayConnection;
  const events = await openEvents(connection, ['results'], new AbortController().signal, { resumeMs: 50 });
  await expect(Readable.from(events).toArray()).rejects.toThrow("the gateway ended the stream: can't read results");
});
