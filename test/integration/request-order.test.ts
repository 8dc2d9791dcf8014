import { topicName } from '@berth/api';
import { MAX_OPEN_REQUESTS } from '@berth/state';
import { execa } from 'execa';
import { expect, it, vi } from 'vitest';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { type RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithKcat, kcat, servers } from './servers.ts';

const WORKLOADS = Array.from({ length: 200 }, (_, index) => `w${index}`);
const boot = (workload: string) => ({ type: 'boot', workload, resources: { VCPU: 1 } });
const release = (workload: string) => ({ type: 'release', workload });

async function startCell(schedulerCount: number) {
  const cell = newCell();
  const { schedulers } = await cell.start(schedulerCount);
  await cell.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1000 } });
  for (const each of schedulers) await logged(each, ({ partitions }) => partitions?.length === 8 / schedulerCount);
  return { cell, schedulers };
}

/** Sends with the partitioner of Berth's own clients, which is Java's. */
function sendAsGateway({ log }: RunningCell, requests: Array<{ workload: string }>) {
  return log.append(requests.map((each) => ({ topic: 'requests', key: each.workload, value: JSON.stringify(each) })));
}

function sendAsLibrdkafka({ name }: RunningCell, requests: Array<{ workload: string }>, isKeyed = true) {
  const input = requests.map((each) => `${isKeyed ? `${each.workload} ` : ''}${JSON.stringify(each)}\n`).join('');
  const options = ['-P', '-b', servers().kafkaBrokers.join(), '-t', topicName(name, 'requests')];
  return execa(kcat(), isKeyed ? [...options, '-K '] : options, { input });
}

/** Waits for that many results of requests, and returns them in the order of their commits. */
async function resultsOf(cell: RunningCell, count: number) {
  return vi.waitFor(
    async () => {
      const results = (await cell.results()).filter(({ position }) => position?.startsWith('requests'));
      expect(results.length).toBe(count);
      return results.sort((a, b) => a.sequence - b.sequence);
    },
    { ...WAIT_OPTIONS, interval: 250 },
  );
}

const statusesByWorkload = (results) =>
  WORKLOADS.map((name) => results.filter(({ workload }) => workload === name).map(({ status }) => status));

describeWithKcat("a workload's requests on several partitions", () => {
  it.each([1, 2])('take effect in order when two partitioners are mixed, with %i schedulers', async (count) => {
    const { cell, schedulers } = await startCell(count);

    process.kill(schedulers[0].pid, 'SIGSTOP');
    try {
      await sendAsGateway(cell, WORKLOADS.map(boot));
      await sendAsLibrdkafka(cell, WORKLOADS.map(release));
      await sendAsGateway(cell, WORKLOADS.map(boot));
    } finally {
      process.kill(schedulers[0].pid, 'SIGCONT');
    }

    const results = await resultsOf(cell, 3 * WORKLOADS.length);
    expect(statusesByWorkload(results)).toEqual(WORKLOADS.map(() => ['placed', 'released', 'placed']));
    expect(results.filter(({ warnings }) => warnings)).toEqual([]);
  });

  it('take effect in order when partitions are added', async () => {
    const { cell, schedulers } = await startCell(1);
    const topic = topicName(cell.name, 'requests');
    const client = new ExternalKafkaClient(servers().kafkaBrokers);
    await (await client.admin()).createPartitions({ topicPartitions: [{ topic, count: 9 }] });
    const producer = await client.producer({});
    const send = (partition: number, requests: Array<{ workload: string }>) =>
      producer.send({
        topic,
        messages: requests.map((each) => ({ partition, key: each.workload, value: JSON.stringify(each) })),
      });

    await vi.waitFor(() => send(8, WORKLOADS.map(boot)), WAIT_OPTIONS);
    await send(0, WORKLOADS.map(release));

    const results = await resultsOf(cell, 2 * WORKLOADS.length);
    expect(statusesByWorkload(results)).toEqual(WORKLOADS.map(() => ['placed', 'released']));
    await logged(schedulers[0], ({ partitions }) => partitions?.length === 9);
  });

  it('take effect in order, or with a warning, in a long burst without keys', async () => {
    const { cell, schedulers } = await startCell(2);
    const [count, lag] = [12_000, 300];
    const requests = Array.from({ length: count + lag }, (_, index) => [
      ...(index < count ? [boot(`w${index}`)] : []),
      ...(index >= lag ? [release(`w${index - lag}`)] : []),
    ]).flat();
    await cell.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: count } });

    process.kill(schedulers[0].pid, 'SIGSTOP');
    await sendAsLibrdkafka(cell, requests, false).finally(() => process.kill(schedulers[0].pid, 'SIGCONT'));

    const results = await resultsOf(cell, 2 * count);
    const warned = new Set(results.flatMap(({ workload, warnings }) => (warnings ? workload : [])));
    expect(results.filter(({ workload, instances }) => instances?.length === 0 && !warned.has(workload))).toEqual([]);
  });

  it("take effect in order when one lies behind another caller's open transaction", async () => {
    const { cell } = await startCell(1);
    const client = new ExternalKafkaClient(servers().kafkaBrokers);
    const recordOn = (partition: number, request: { workload: string }) => ({
      topic: topicName(cell.name, 'requests'),
      messages: [{ partition, key: request.workload, value: JSON.stringify(request) }],
    });
    const [plain, transactional] = await Promise.all([
      client.producer({}),
      client.producer({ transactionalId: cell.name, idempotent: true, maxInFlightRequests: 1 }),
    ]);
    const transaction = await transactional.transaction();
    await transaction.send(recordOn(0, boot('aborted')));
    for (const record of [recordOn(0, boot('a')), recordOn(1, release('a')), recordOn(1, boot('b'))])
      await plain.send(record);

    expect(await resultsOf(cell, 1)).toMatchObject([{ workload: 'b' }]);
    await transaction.abort();
    expect((await resultsOf(cell, 3)).slice(1)).toMatchObject([{ status: 'placed' }, { instances: [0] }]);
  });

  it('are answered when one without a key goes before the oldest of a full queue', async () => {
    const { cell, schedulers } = await startCell(1);
    const producer = await new ExternalKafkaClient(servers().kafkaBrokers).producer({});
    const topic = topicName(cell.name, 'requests');
    const messages = Array.from({ length: MAX_OPEN_REQUESTS + 1 }, (_, index) => ({
      partition: 0,
      key: `w${index}`,
      value: JSON.stringify(release(`w${index}`)),
    }));

    process.kill(schedulers[0].pid, 'SIGSTOP');
    try {
      await producer.send({ topic, messages });
      const timestamp = String(Date.now() - 2000);
      await producer.send({ topic, messages: [{ partition: 1, timestamp, value: JSON.stringify(boot('w0')) }] });
    } finally {
      process.kill(schedulers[0].pid, 'SIGCONT');
    }

    await resultsOf(cell, messages.length + 1);
  });

  it('say that their order is uncertain when they have no key and were sent at one time', async () => {
    const { cell, schedulers } = await startCell(1);
    const producer = await new ExternalKafkaClient(servers().kafkaBrokers).producer({});
    const timestamp = String(Date.now());
    const messages = WORKLOADS.flatMap((name) => [boot(name), release(name)]).map((each, index) => ({
      partition: index % 8,
      timestamp,
      value: JSON.stringify(each),
    }));

    process.kill(schedulers[0].pid, 'SIGSTOP');
    await producer
      .send({ topic: topicName(cell.name, 'requests'), messages })
      .finally(() => process.kill(schedulers[0].pid, 'SIGCONT'));

    const results = await resultsOf(cell, 2 * WORKLOADS.length);
    for (const name of WORKLOADS) {
      const [first, second] = results.filter(({ workload }) => workload === name);
      expect([first.warnings, second.warnings]).toEqual([undefined, [expect.stringContaining('order is uncertain')]]);
    }
  });
});
