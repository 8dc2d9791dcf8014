// Opens a cell's log and view from the settings: on Kafka and Redis, or embedded in this process.

import { join } from 'node:path';
import type { Topic } from '@berth/api';
import { type Context, FatalError } from '@berth/base';
import { type Settings, settingLabel } from '@berth/base/settings';
import { KafkaLog } from '../kafka/kafka-log.ts';
import type { Log } from '../log/log.ts';
import { openLedgerStore } from '../memory-log/lmdb-store.ts';
import { MemoryLog } from '../memory-log/memory-log.ts';
import { MemoryView } from '../memory-view/memory-view.ts';
import type { RedisServer } from '../redis/client.ts';
import { RedisView } from '../redis/redis-view.ts';
import type { View } from '../view/view.ts';
import { saslFor } from './sasl.ts';
import { tlsFor } from './tls.ts';

/** The log and the view through which the services of one cell communicate. */
export interface Backend {
  readonly cell: string;
  /** Its subfolder of the data folder. The demo has none. */
  readonly cellFolder?: string;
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
  const tls = tlsFor('redis', new URL(url).protocol === 'rediss:', settings, context);
  return {
    cell,
    cellFolder: cellFolderOf(settings),
    log,
    view: new RedisView({
      url,
      tls,
      sentinels: sentinelsOf(settings),
      commandTimeoutMs: viewTimeoutMs,
      cell,
      logger: context.logger,
    }),
  };
}

/** Each cell has its own subfolder of the data folder. */
export function cellFolderOf(settings: Settings): string {
  return join(settings.get('dataDir'), settings.get('cell'));
}

export async function openEmbeddedBackend(settings: Settings, { clock }: Context): Promise<Backend> {
  const cellFolder = cellFolderOf(settings);
  const store = await openLedgerStore(cellFolder, settings.get('historyDays'));
  return { cell: settings.get('cell'), cellFolder, log: new MemoryLog({ clock, store }), view: new MemoryView() };
}

export async function closeBackend({ log, view }: Backend): Promise<void> {
  await Promise.all([log.close(), view.close()]);
}

/** Creates the Kafka log. `requiredTopics` are the topics that the command can't work without. */
export function openKafkaLog(
  brokers: readonly string[],
  requiredTopics: readonly Topic[],
  settings: Settings,
  context: Context,
): KafkaLog {
  return new KafkaLog({
    brokers,
    requiredTopics,
    logger: context.logger,
    cell: settings.get('cell'),
    historyDays: settings.get('historyDays'),
    replicas: settings.get('kafkaReplicas'),
    tls: tlsFor('kafka', settings.get('kafkaTls') ?? false, settings, context),
    sasl: saslFor(brokers, settings),
  });
}

function sentinelsOf(settings: Settings): RedisServer['sentinels'] {
  const addresses = settings.get('redisSentinels');
  const [username, password] = [settings.get('redisSentinelUsername'), settings.get('redisSentinelPassword')];
  if (addresses) return { addresses, username, password };
  if (username || password) throw new FatalError(`a login for Sentinels needs ${settingLabel('redisSentinels')}`);
  return undefined;
}
