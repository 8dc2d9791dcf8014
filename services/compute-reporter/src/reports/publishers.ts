import type { ReportOf } from '@berth/api';
import type { Context } from '@berth/base';
import { type Client, recordOf, sendAll } from '@berth/client/http';
import type { Log } from '@berth/transport';

export type InventoryReport = ReportOf<'provider.inventory'>;

interface Conflict {
  readonly provider: string | undefined;
  readonly message: string;
}

/**
 * Sends the reports in order, and gives the conflicts that it learns of. It may reject during an outage. `providers`
 * are the hosts and pools that the reports have a heartbeat for.
 */
export type Publish = (
  reports: readonly unknown[],
  providers: readonly InventoryReport[],
) => Promise<readonly Conflict[]>;

/** Publishes to Kafka. The reports have no ids and so no results, which keeps heartbeats from flooding `results`. */
export function logPublisher(log: Log): Publish {
  let connected = false;
  return async (reports) => {
    if (!connected) await log.connect();
    connected = true;
    await log.append(reports.map(recordOf));
    return [];
  };
}

/** Publishes through a client, which waits for results, and logs each report that was rejected for another reason. */
export function clientPublisher(client: Client, { logger }: Context): Publish {
  return async (reports) => {
    const conflicts: Conflict[] = [];
    for (const { provider, reason } of await sendAll(client, reports)) {
      if (reason?.code === 'conflict')
        conflicts.push({ provider, message: `the cell refuses the reports for ${provider}: ${reason.message}` });
      else if (reason) logger.warn({ provider, cause: reason.message }, 'a report was not accepted');
    }
    return conflicts;
  };
}
