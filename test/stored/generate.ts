// Writes the test data for the current storage format, which all later releases must be able to open:
// npm run build && node --import tsx test/stored/generate.ts
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Result } from '@berth/api';
import { LEDGER_FORMAT } from '@berth/state';
import { KafkaLog } from '@berth/transport';
import { execaNode } from 'execa';
import { pino } from 'pino';
import { startKafka } from '../../deploy/local/kafka.ts';
import { startRedis } from '../../deploy/local/redis.ts';
import { BERTH_COMMAND, parseLogLine, startService } from '../../deploy/local/service-process.ts';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { HISTORY } from './history.ts';
import { served } from './served.ts';

const target = join(import.meta.dirname, `format-${LEDGER_FORMAT}`);
// This fails if the folder exists, because the files of a released format must never be rewritten.
await mkdir(target);
const scratch = await mkdtemp(join(tmpdir(), 'berth-stored-'));

async function runHistory(name: string, variables: Record<string, string>): Promise<void> {
  const cell = startService(['up', '--port', '0'], { variables });
  await cell.ready;
  const url = String(cell.lines.map(parseLogLine).find(({ msg }) => msg === 'ready')?.url);
  const response = await fetch(`${url}/v1/messages`, { method: 'POST', body: JSON.stringify(HISTORY) });
  console.log(name, ((await response.json()) as Result[]).map(({ status }) => status).join(' '));
  await writeFile(join(target, `${name}.served.jsonl`), `${JSON.stringify(await served(url))}\n`);
  await cell.stop();
}

await runHistory('folder', { BERTH_DATA_DIR: scratch });
await writeFile(join(target, 'ledger.mdb.gz'), gzipSync(await readFile(join(scratch, 'berth', 'ledger.mdb'))));
await execaNode(BERTH_COMMAND, ['backup', join(target, 'backup.jsonl')], {
  env: { BERTH_DATA_DIR: scratch },
  extendEnv: false,
  nodeOptions: [],
});

const kafka = await startKafka({ directory: join(scratch, 'kafka') });
const redis = await startRedis({ directory: join(scratch, 'redis') });
await runHistory('ledger', { BERTH_KAFKA_BROKERS: kafka.brokers.join(), BERTH_REDIS_URL: redis.url });
const log = new KafkaLog({ brokers: kafka.brokers, cell: 'berth', logger: pino({ enabled: false }) });
const records = await readToEnd(log, at('ledger'));
// A key, a tab and a value on each line; a tombstone has no value.
await writeFile(
  join(target, 'ledger.tsv'),
  records.map(({ key, value }) => `${key}\t${value ?? ''}\n`),
);
await Promise.all([log.close(), kafka.stop('SIGKILL'), redis.stop()]);
await rm(scratch, { recursive: true });
