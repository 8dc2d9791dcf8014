import { join } from 'node:path';
import type { Topic } from '@berth/api';
import { type Context, FatalError } from '@berth/base';
import { type Settings, settingLabel } from '@berth/base/settings';
import type { Log } from '../log/log.ts';
import { openLedgerStore } from '../memory-log/lmdb-store.ts';
import { MemoryLog } from '../memory-log/memory-log.ts';
import { MemoryView } from '../memory-view/memory-view.ts';
import { RedisView } from '../redis/redis-view.ts';
import type { View } from '../view/view.ts';
import { openKafkaLog, redisTls } from './servers.ts';

/** The log and the view through which the services of one cell communicate. */
export interface Backend {
  readonly cell: string;
  readonly log: Log;
  readonly view: View;
}

export function isClusterConfigured(settings: Settings): boolean {
  return settings.get('kafkaBrokers') !== undefined || settings.get('redisUrl') !== undefined;
}

/** Creates the Kafka log and the Redis view. `requiredTopics` are the topics that the caller can't work without. */
export function openClusterBackend(
  requiredTopics: readonly Topic[],
  settings: Settings,
  context: Context,
  viewTimeoutMs?: number,
): Backend {
  const [brokers, url, cell] = [settings.get('kafkaBrokers'), settings.get('redisUrl'), settings.get('cell')];
  if (!brokers || !url) {
    const both = `${settingLabel('kafkaBrokers')} and ${settingLabel('redisUrl')}`;
    throw new FatalError(`a cluster needs both ${both}; with neither set, berth up runs embedded`);
  }
  const log = openKafkaLog(brokers, requiredTopics, settings, context);
  return {
    cell,
    log,
    view: new RedisView({
      url,
      tls: redisTls(url, settings),
      commandTimeoutMs: viewTimeoutMs,
      cell,
      logger: context.logger,
    }),
  };
}

/** Each embedded cell has its own subfolder of the data folder. */
export function cellFolderOf(settings: Settings): string {
  return join(settings.get('dataDir'), settings.get('cell'));
}

export async function openEmbeddedBackend(settings: Settings, { clock }: Context): Promise<Backend> {
  const store = await openLedgerStore(cellFolderOf(settings));
  return { cell: settings.get('cell'), log: new MemoryLog({ clock, store }), view: new MemoryView() };
}

export async function closeBackend({ log, view }: Backend): Promise<void> {
  await Promise.all([log.close(), view.close()]);
}
