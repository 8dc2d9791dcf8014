import { randomUUID } from 'node:crypto';
import type { EventDocument, Result } from '@berth/contracts';
import { systemClock } from '@berth/runtime';
import type { GatewayAddress } from './addresses.ts';
import { openEvents } from './events.ts';
import { GatewayLink } from './gateway-link.ts';
import { HttpClient } from './http-client.ts';
import type { Transport } from './transport.ts';

export function httpTransport(address: GatewayAddress): Transport {
  return {
    async send(message, signal) {
      const client = new HttpClient({ ...address, newId: randomUUID }, { clock: systemClock, signal });
      return (await client.sendTogether([message]))[0] as Result;
    },
    results: async (signal, options) =>
      valuesOf(await openEvents(new GatewayLink(address), ['results'], signal, options)),
    close: async () => {},
  };
}

async function* valuesOf(events: AsyncIterable<EventDocument>): AsyncIterable<Result> {
  for await (const { value } of events) yield value as Result;
}
