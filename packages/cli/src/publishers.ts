import { type Client, recordOf, sendAll } from '@berth/client';
import type { ReporterOptions } from '@berth/compute-reporter';
import type { Log } from '@berth/log';
import type { Context } from '@berth/runtime';

export type Publish = ReporterOptions['publish'];

/** The reports get no ids, and so no results: a fleet's heartbeats would drown the callers' answers. */
export function logPublisher(log: Log): Publish {
  let connected = false;
  return async (reports) => {
    if (!connected) await log.connect();
    connected = true;
    await log.append(reports.map(recordOf));
  };
}

export function clientPublisher(client: Client, { logger }: Context): Publish {
  return async (reports) => {
    for (const { provider, reason } of await sendAll(client, reports)) {
      if (reason) logger.warn({ provider, cause: reason.message }, 'a report was not accepted');
    }
  };
}
