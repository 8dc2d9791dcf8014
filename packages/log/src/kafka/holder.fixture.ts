// A process that stands for election and prints what happens to its lease. It closes its log when its input ends.
import { once } from 'node:events';
import { pino } from 'pino';
import { at, NEVER, record } from '../reading.fixture.ts';
import { KafkaLog } from './kafka-log.ts';

const [cell = '', ...brokers] = process.argv.slice(2);
const log = new KafkaLog({ brokers, cell, logger: pino({ enabled: false }) });
await log.connect();
await log.append([record('commands', 'started')]);
await log.writer();
const membership = log.join('writers', 'claims');
process.stdin.resume().once('end', () => log.close());

async function stand(): Promise<void> {
  for (;;) {
    const { lost } = await membership.lease(NEVER);
    console.log('held');
    await once(lost, 'abort');
    console.log('lost');
  }
}

await Promise.allSettled([stand(), log.reader().poll([at('reports')], 600_000, NEVER)]);
