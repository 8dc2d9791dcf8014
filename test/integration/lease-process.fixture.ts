// A process that joins the `writers` group and prints when it gains or loses the lease. It closes its log when stdin
// ends.
import { once } from 'node:events';
import { pino } from 'pino';
import { KafkaLog } from '../../packages/transport/src/kafka/kafka-log.ts';
import { at, NEVER_ABORTED, record } from '../../packages/transport/src/testing/records.fixture.ts';

const [cell = '', ...brokers] = process.argv.slice(2);
const log = new KafkaLog({ brokers, cell, logger: pino({ enabled: false }) });
await log.connect();
await log.append([record('commands', 'started')]);
await log.writer();
const membership = log.joinGroup('writers', 'claims');
process.stdin.resume().once('end', () => log.close());

async function reportLeases(): Promise<void> {
  for (;;) {
    const { lost } = await membership.lease(NEVER_ABORTED);
    console.log('held');
    await once(lost, 'abort');
    console.log('lost');
  }
}

await Promise.allSettled([reportLeases(), log.reader().poll([at('reports')], 600_000, NEVER_ABORTED)]);
