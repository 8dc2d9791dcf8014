import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { RedisView } from '@berth/transport';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { startUntilReady } from '../../deploy/local/child-process.ts';
import { freePort, LOOPBACK } from '../../deploy/local/loopback.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { type LocalRedis, startRedis } from '../../deploy/local/redis.ts';
import type { RedisServer } from '../../packages/transport/src/redis/client.ts';
import { commit, headAt, recordNotices, row } from '../../packages/transport/src/testing/view-contract.fixture.ts';
import { folderWith } from '../cli/berth.fixture.ts';
import { sendToRedis } from '../harness/redis-commands.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { describeWithOwnRedis } from './servers.ts';

const LAST_SLOT = '16383';
/** A replica is listed only once the others have heard that it has replicated something. */
const QUICK_GOSSIP = ['--repl-ping-replica-period', '1', '--cluster-node-timeout', '3000'];

function openView(server: RedisServer): RedisView {
  const view = new RedisView({ ...server, cell: 'cell', logger: pino({ enabled: false }) });
  onTestFinished(() => view.close());
  return view;
}

async function ownRedis(...flags: string[]): Promise<LocalRedis> {
  const redis = await startRedis({
    directory: await folderWith(),
    flags: ['--repl-diskless-sync-delay', '0', ...flags],
  });
  onTestFinished(async () => void (await redis.stop('SIGKILL')));
  return redis;
}

const untilInfoHas = ({ url }: { url: string }, text: string) =>
  expect.poll(() => sendToRedis(url, 'INFO'), WAIT_OPTIONS).toContain(text);

/** Opens a writer, a reader and a subscriber. The returned check waits until all three are on the same, new primary. */
async function openClients(server: RedisServer): Promise<(primary: LocalRedis) => Promise<void>> {
  const [writer, reader] = [openView(server), openView(server)];
  await writer.reset(headAt(1));
  expect(await reader.head()).toEqual(headAt(1));
  const { notices } = await recordNotices(reader);
  return async (primary) => {
    const generation = `on ${primary.port}`;
    const written = async () => {
      await writer.reset(headAt(1, { generation }));
      await commit(writer, [row('usage', generation)]);
      return [
        await sendToRedis(primary.url, 'HGET', 'berth:{cell}:head', 'version'),
        (await reader.head())?.generation,
        notices,
      ];
    };
    await expect
      .poll(written, WAIT_OPTIONS)
      .toEqual([`${generation} 2`, generation, expect.arrayContaining([[generation]])]);
  };
}

describeWithOwnRedis('the view in Redis', () => {
  it("is unavailable in a database that doesn't exist, and leaves database 0 alone", async () => {
    const { url } = await ownRedis();
    await expect(openView({ url: `${url}/99` }).reset(headAt(1))).rejects.toThrow(/database 99: .*out of range/);
    await openView({ url: `${url}/3` }).reset(headAt(3));
    expect(await sendToRedis(url, 'INFO', 'keyspace')).toMatch(/^# Keyspace\s+db3:\S+\s*$/);
  });

  it('leaves a demoted primary that keeps its connections, when its address leads to the new one', async () => {
    const [old, next] = await Promise.all([ownRedis(), ownRedis()]);
    // Stands for a name in DNS or a load balancer: only new connections go to the new target.
    let target = old;
    const front = createServer((client) => pipeline(client, connect(target.port, LOOPBACK), client, () => {}));
    await once(front.listen(0, LOOPBACK), 'listening');
    onTestFinished(() => void front.close());
    const expectAllOn = await openClients({ url: `redis://${LOOPBACK}:${(front.address() as AddressInfo).port}` });

    target = next;
    // Its primary never answers, so it keeps the old view and passes on no notices.
    await sendToRedis(old.url, 'REPLICAOF', LOOPBACK, String(await freePort()));
    await expectAllOn(next);
    await expect(openView(old).head()).rejects.toThrow('it is a replica');
  });

  it('follows a failover by Sentinel', async () => {
    const old = await ownRedis();
    const next = await ownRedis('--replicaof', LOOPBACK, String(old.port));
    await untilInfoHas(next, 'master_link_status:up');
    const [port, settings] = [await freePort(), join(await folderWith(), 'sentinel.conf')];
    await writeFile(
      settings,
      `port ${port}\nbind ${LOOPBACK}\nrequirepass secret\nsentinel monitor My_View ${LOOPBACK} ${old.port} 1\n`,
    );
    const sentinel = await startUntilReady({
      name: 'Sentinel',
      command: [await obtainProgram('redis-server'), settings, '--sentinel'],
      isReadyLine: (line) => line.includes('+slave'),
    });
    onTestFinished(async () => void (await sentinel.stop('SIGKILL')));
    const url = `redis://:secret@${LOOPBACK}:${port}`;
    const addresses = [`${LOOPBACK}:${await freePort()}`, `${LOOPBACK}:${port}`];
    const expectAllOn = await openClients({ url: 'redis://My_View', sentinels: { addresses, password: 'secret' } });

    await expect.poll(() => sendToRedis(url, 'SENTINEL', 'FAILOVER', 'My_View'), WAIT_OPTIONS).toBe('OK');
    await expectAllOn(next);
    await expect(openView({ url }).head()).rejects.toThrow('BERTH_REDIS_SENTINELS');
    const misnamed = openView({ url: 'redis://other', sentinels: { addresses, password: 'secret' } });
    await expect(misnamed.head()).rejects.toThrow(/Redis other of the Sentinels at .* is away/);
  });

  it('finds its node of a Cluster from any other, and follows a failover although that other is gone', async () => {
    const startNode = async () => {
      const busPort = String(await freePort());
      return { ...(await ownRedis('--cluster-enabled', 'yes', '--cluster-port', busPort, ...QUICK_GOSSIP)), busPort };
    };
    const [seed, old, next] = await Promise.all([startNode(), startNode(), startNode()]);
    await sendToRedis(old.url, 'CLUSTER', 'ADDSLOTSRANGE', '0', LAST_SLOT);
    for (const { url } of [seed, next])
      await sendToRedis(url, 'CLUSTER', 'MEET', LOOPBACK, String(old.port), old.busPort);
    const oldId = String(await sendToRedis(old.url, 'CLUSTER', 'MYID'));
    await expect.poll(() => sendToRedis(next.url, 'CLUSTER', 'REPLICATE', oldId), WAIT_OPTIONS).toBe('OK');
    await untilInfoHas(next, 'master_link_status:up');
    for (const { url } of [seed, old]) {
      await expect.poll(() => sendToRedis(url, 'CLUSTER', 'INFO'), WAIT_OPTIONS).toContain('cluster_state:ok');
      await expect.poll(() => sendToRedis(url, 'CLUSTER', 'SLOTS'), WAIT_OPTIONS).toMatchObject([{ length: 4 }]);
    }
    const expectAllOn = await openClients(seed);

    await Promise.all([seed.stop('SIGKILL'), old.stop('SIGKILL')]);
    await sendToRedis(next.url, 'CLUSTER', 'FAILOVER', 'TAKEOVER');
    await expectAllOn(next);
  });
});
