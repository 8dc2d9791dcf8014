import { randomBytes } from 'node:crypto';
import { expect, onTestFailed, onTestFinished, test, vi } from 'vitest';
import { formatLogTail, type SupervisedProcess } from '../../../deploy/local/child-process.ts';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import { ExternalKafkaClient } from '../../../packages/transport/src/testing/external-client.fixture.ts';
import { BOOT, berth, HOST } from '../../cli/berth.fixture.ts';
import { kafkaConfigs, setProduceQuota } from '../../harness/kafka-configs.ts';
import { RunningCell, WAIT_OPTIONS } from '../../harness/running-cell.ts';
import { type OwnServers, type Server, startServers } from './servers.ts';

const addressesOf = ({ brokers }: OwnServers): string[] => brokers.map(({ address }) => address);

function cellOn(servers: OwnServers): RunningCell {
  const cell = new RunningCell(
    { kafkaBrokers: addressesOf(servers), redisUrl: `redis://${servers.redis.address}` },
    'berth',
  );
  onTestFinished(() => cell.stop());
  onTestFailed(() => void console.error(cell.services.map(({ lines }) => formatLogTail(lines)).join('\n')));
  return cell;
}

const lineWith = ({ lines }: SupervisedProcess, text: string) =>
  vi.waitUntil(() => lines.find((line) => line.includes(text)), WAIT_OPTIONS);

test('a forced unclean election truncates the ledger, and every service goes back with it', async () => {
  const servers = await startServers(3);
  const [leader, follower, third] = servers.brokers as [Server, Server, Server];
  // With two replicas, one can fall behind while the controllers keep their quorum.
  const configEntries = Object.entries({ 'cleanup.policy': 'compact', 'max.message.bytes': '8388608' }).map(
    ([name, value]) => ({ name, value }),
  );
  const ledger = { topic: 'berth.ledger', replicaAssignment: [{ partition: 0, replicas: [0, 1] }], configEntries };
  await (await new ExternalKafkaClient(addressesOf(servers)).admin()).createTopics({
    topics: [ledger],
    waitForLeaders: false,
  });
  const cell = cellOn(servers);
  const { writer, schedulers } = await cell.start();
  const [standby, gateway] = [cell.launch('placement-state'), cell.launch('gateway', '--port=0')];
  const { url } = parseLogLine(await lineWith(gateway, '"ready"'));
  await standby.ready;
  const read = async (path: string) => (await fetch(url + path)).json();
  // A write fails until Kafka has noticed a dead broker, so it is repeated under the same id.
  const boot = (workload: string) =>
    vi.waitFor(() => cell.sendOne({ ...BOOT, id: 'boot', workload, resources: { VCPU: 1 } }), WAIT_OPTIONS);
  const unclean = [
    '--entity-type',
    'topics',
    '--entity-name',
    ledger.topic,
    '--add-config',
    'unclean.leader.election.enable=true',
  ];
  await kafkaConfigs('--bootstrap-server', third.address, '--alter', ...unclean);
  await cell.sendOne(HOST);
  await boot('kept');

  await follower.kill();
  for (const workload of ['lost-1', 'lost-2']) await boot(workload);
  await expect.poll(() => read('/v1/status'), WAIT_OPTIONS).toMatchObject({ workloads: 3 });
  await leader.kill();
  await follower.start();

  for (const service of [writer, standby, ...schedulers]) await lineWith(service, 'Kafka has lost');
  // The other topics have lost nothing, so the lost boots are applied again, and one of the four slots is left.
  expect([await boot('last'), await boot('too-many')]).toMatchObject([{ status: 'placed' }, { status: 'refused' }]);
  await expect.poll(() => read('/v1/status'), WAIT_OPTIONS).toMatchObject({ workloads: 4 });
  await expect.poll(() => read('/v1/workloads'), WAIT_OPTIONS).toMatchObject({ items: { length: 4 } });
  expect(await berth(['audit'], { env: cell.variables })).toMatchObject({ exitCode: 0 });
  expect(await Promise.all([writer, standby, gateway, ...schedulers].map((service) => service.stop()))).toEqual([
    0, 0, 0, 0,
  ]);
});

test('a quota throttles for longer than a transaction may stay open, and no commit fails', async () => {
  const servers = await startServers(1);
  await setProduceQuota(addressesOf(servers).join(), 100_000);
  const cell = cellOn(servers);
  const { writer } = await cell.start();
  await cell.sendOne({ ...HOST, inventory: { VCPU: 100 } });
  const boots = Array.from({ length: 24 }, (_, index) => ({
    ...BOOT,
    workload: `w${index}`,
    spec: randomBytes(45_000).toString('base64'),
  }));
  const results = [...(await cell.sendTogether(boots)), await cell.sendOne(BOOT)];
  expect(results.map(({ status }) => status)).toEqual(Array(25).fill('placed'));
  const longestMs = Math.max(...writer.lines.map(parseLogLine).map(({ delayMs = 0 }) => Number(delayMs)));
  console.log(`The longest throttle of placement-state, in seconds: ${(longestMs / 1000).toFixed(1)}`);
  expect(longestMs).toBeGreaterThan(10_000);
  expect(writer.lines.map(parseLogLine).filter(({ msg }) => msg.startsWith('waiting for'))).toEqual([]);
});
