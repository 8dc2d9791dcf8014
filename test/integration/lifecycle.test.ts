import { topicName } from '@berth/api';
import { expect, it } from 'vitest';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { freePort, LOOPBACK } from '../../deploy/local/loopback.ts';
import type { LogEntry } from '../../deploy/local/service-process.ts';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { type RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, logOf, newCell, ownKafka, ownRedis } from './cell.fixture.ts';
import { describeWithOwnRedis, describeWithOwnServers, describeWithServers, servers } from './servers.ts';

const ERROR_LEVEL = 50;
/** Far longer than a test may take, and the longest that a broker allows by default. */
const MAX_TRANSACTION_MS = 900_000;

const isActive = ({ role }: LogEntry): boolean => role === 'active';

function launchAll(cell: RunningCell) {
  return {
    writer: cell.launch('placement-state'),
    scheduler: cell.launch('scheduler'),
    gateway: cell.launch('gateway', '--port=0'),
    reporter: cell.launch('compute-reporter', '--name=this-machine'),
  };
}

/** A cell whose Kafka and Redis ports have nothing listening yet. */
async function cellWithoutServers() {
  const [kafkaPort, redisPort] = [await freePort(), await freePort()];
  const cell = newCell({
    kafkaBrokers: [`${LOOPBACK}:${kafkaPort}`],
    redisUrl: `redis://${LOOPBACK}:${redisPort}`,
  });
  return { cell, kafkaPort, redisPort };
}

async function expectCleanStop(service: SupervisedProcess): Promise<void> {
  const status = await service.stop('SIGTERM');
  // A line without a level is not from the logger, but a stack trace or a warning from Node.
  const errors = logOf(service).filter(({ level = ERROR_LEVEL }) => Number(level) >= ERROR_LEVEL);
  expect({ name: service.name, status, errors }).toEqual({ name: service.name, status: 0, errors: [] });
}

async function workloadNames(cell: RunningCell): Promise<string[]> {
  return (await cell.workloads()).map(({ workload }) => workload);
}

describeWithOwnServers('services that start before Kafka and Redis', () => {
  it('log what they are waiting for, and serve once it is up', async () => {
    const { cell, kafkaPort, redisPort } = await cellWithoutServers();
    const { writer, scheduler, gateway, reporter } = launchAll(cell);
    const [kafka, redis] = [`Kafka at ${LOOPBACK}:${kafkaPort}`, `Redis at ${LOOPBACK}:${redisPort}`];

    for (const service of [writer, scheduler, gateway]) await logged(service, `waiting for ${kafka}`);
    for (const service of [writer, gateway]) await logged(service, `waiting for ${redis}`);
    expect(await logged(reporter, 'waiting for')).toMatchObject({
      cause: expect.stringContaining(String(kafkaPort)),
    });
    expect(cell.services.flatMap(logOf).filter(({ msg }) => msg === 'ready')).toEqual([]);

    await ownKafka(kafkaPort);
    await Promise.all(cell.services.map(({ ready }) => ready));
    await cell.sendOne(HOST);
    expect(await cell.sendOne(BOOT)).toMatchObject({ status: 'placed' });

    await ownRedis(redisPort);
    expect(await workloadNames(cell)).toEqual(['web']);
  });

  it('stop cleanly at SIGTERM while they wait', async () => {
    const { cell } = await cellWithoutServers();
    launchAll(cell);
    for (const service of cell.services) await logged(service, 'waiting for');

    await Promise.all(cell.services.map(expectCleanStop));
  });
});

describeWithServers('a running cell', () => {
  it('stops each service cleanly at SIGTERM, and keeps its state across a restart', async () => {
    const cell = newCell();
    launchAll(cell);
    await Promise.all(cell.services.map(({ ready }) => ready));
    await cell.sendOne(HOST);
    const { placements } = await cell.sendOne(BOOT);

    for (const service of cell.services) await expectCleanStop(service);

    await cell.start();
    expect(await cell.sendOne(BOOT)).toMatchObject({ status: 'placed', placements });
  });

  it.each(['SIGTERM', 'SIGKILL'] as const)(
    'has its standby take over when the active placement-state gets %s',
    async (signal) => {
      const cell = newCell();
      const { writer } = await cell.start();
      await logged(writer, isActive);
      const standby = cell.launch('placement-state');
      expect(await logged(standby, 'ready')).toMatchObject({ role: 'standby' });
      await cell.sendOne(HOST);
      expect(await cell.sendOne(BOOT)).toMatchObject({ status: 'placed' });

      await writer.stop(signal);

      expect(await cell.sendOne({ ...BOOT, workload: 'large' })).toMatchObject({ status: 'refused' });
      const small = { ...BOOT, workload: 'small', resources: { VCPU: 1 } };
      expect(await cell.sendOne(small)).toMatchObject({ status: 'placed' });
      expect(await logged(standby, isActive)).toMatchObject({ msg: 'took over' });
      expect(await workloadNames(cell)).toEqual(['small', 'web']);
    },
  );

  it('fences a transaction that a dead placement-state left open, and does not wait for it to expire', async () => {
    const cell = newCell();
    await cell.log.connect();
    const dead = await new ExternalKafkaClient(servers().kafkaBrokers).producer({
      transactionalId: `${cell.name}.placement-state`,
      transactionTimeout: MAX_TRANSACTION_MS,
    });
    const messages = [{ key: 'torn', value: 'never committed' }];
    await (await dead.transaction()).send({ topic: topicName(cell.name, 'ledger'), messages });

    await cell.start();

    expect(await cell.sendOne(HOST)).toMatchObject({ status: 'applied' });
  });

  describeWithOwnRedis('whose Redis goes away', () => {
    it('keeps scheduling, refuses reads meanwhile, and refills Redis when it comes back empty', async () => {
      const redis = await ownRedis();
      const cell = newCell({ ...servers(), redisUrl: redis.url });
      const gateway = cell.launch('gateway', '--port=0');
      const { writer } = await cell.start();
      const { url } = await logged(gateway, 'ready');
      const readStatus = async (): Promise<number> => (await fetch(`${url}/v1/workloads/web`)).status;
      await cell.sendOne(HOST);
      await cell.untilViewIsFresh();

      await redis.stop('SIGKILL');

      const answer = await fetch(`${url}/v1/messages`, { method: 'POST', body: JSON.stringify(BOOT) });
      expect(await answer.json()).toMatchObject({ status: 'placed' });
      expect(await readStatus()).toBe(503);
      await logged(writer, 'waiting for Redis');

      await ownRedis(redis.port);
      await expect.poll(readStatus, WAIT_OPTIONS).toBe(200);
    });
  });
});
