import { join } from 'node:path';
import type { Topic } from '@berth/contracts';
import { type Log, MemoryLog, openLedgerStore } from '@berth/log';
import { type Context, FatalError } from '@berth/runtime';
import { MemoryView, RedisView, type View } from '@berth/view';
import { kafkaLog, redisTls } from './server-access.ts';
import { labelOf, type Settings } from './settings.ts';

/** What a cell's services meet on. */
export interface Backend {
  readonly cell: string;
  readonly log: Log;
  readonly view: View;
}

export function wantsCluster(settings: Settings): boolean {
  return settings.get('kafkaBrokers') !== undefined || settings.get('redisUrl') !== undefined;
}

export function clusterBackend(
  needs: readonly Topic[],
  settings: Settings,
  context: Context,
  viewPatienceMs?: number,
): Backend {
  const [brokers, url, cell] = [settings.get('kafkaBrokers'), settings.get('redisUrl'), settings.get('cell')];
  if (!brokers || !url) {
    const both = `${labelOf('kafkaBrokers')} and ${labelOf('redisUrl')}`;
    throw new FatalError(`a cluster needs both ${both}; with neither set, berth up runs embedded`);
  }
  const log = kafkaLog(brokers, needs, settings, context);
  return {
    cell,
    log,
    view: new RedisView({
      url,
      tls: redisTls(url, settings),
      patienceMs: viewPatienceMs,
      cell,
      logger: context.logger,
    }),
  };
}

/** Each cell has a folder of its own in the data folder. */
export function folderOf(settings: Settings): string {
  return join(settings.get('dataDir'), settings.get('cell'));
}

export async function embeddedBackend(settings: Settings, { clock }: Context): Promise<Backend> {
  const store = await openLedgerStore(folderOf(settings));
  return { cell: settings.get('cell'), log: new MemoryLog({ clock, store }), view: new MemoryView() };
}

export function transientBackend({ clock }: Context): Backend {
  return { cell: 'demo', log: new MemoryLog({ clock }), view: new MemoryView() };
}

export async function closeBackend({ log, view }: Backend): Promise<void> {
  await Promise.all([log.close(), view.close()]);
}
