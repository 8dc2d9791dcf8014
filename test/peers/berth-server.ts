import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { BERTH_COMMAND, parseLogLine, startService } from '../../deploy/local/service-process.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import type { Servers } from '../integration/servers.ts';

export interface BerthOptions {
  readonly flags?: readonly string[];
  /** Without them the cell is embedded. */
  readonly servers?: Servers;
  /** Makes `stop` reject unless `berth audit` accepts what the cell then holds. */
  readonly audit?: boolean;
}

export interface RunningBerth {
  /** Of the Placement API. */
  readonly url: string;
  readonly log: readonly string[];
  stop(): Promise<void>;
}

/** Starts the built `berth up` on an empty cell. */
export async function serveBerth({ flags = [], servers, audit }: BerthOptions = {}): Promise<RunningBerth> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-cell-'));
  const variables = {
    BERTH_DATA_DIR: directory,
    ...(servers && {
      BERTH_KAFKA_BROKERS: servers.kafkaBrokers.join(),
      BERTH_REDIS_URL: servers.redisUrl,
      BERTH_CELL: uniqueCellName(),
    }),
  };
  const berth = startService(['up', '--port=0', '--placement-port=0', ...flags], { variables });
  const remove = (): Promise<void> => berth.stop('SIGKILL').then(() => rm(directory, { recursive: true }));
  await berth.ready.catch((error) => remove().then(() => Promise.reject(error)));
  return {
    url: String(berth.lines.map(parseLogLine).find(({ placementUrl }) => placementUrl)?.placementUrl),
    log: berth.lines,
    async stop() {
      try {
        if (audit) await execa(process.execPath, [BERTH_COMMAND, 'audit'], { env: variables });
      } finally {
        await remove();
      }
    },
  };
}
