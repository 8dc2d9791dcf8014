// What a browser alone can't set up: servers that go away, and agents that do the work.
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from '../../services/agent/src/system/system.fixture.ts';
import { card, describeInBrowser, expectText, press, submitDialog, visit } from '../browser/browser.fixture.ts';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { jobsUnder, ProcessHost } from '../harness/process-host.ts';
import type { RunningCell } from '../harness/running-cell.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell, ownKafka, ownRedis } from './cell.fixture.ts';
import { describeWithOwnServers, describeWithServersOnLinux } from './servers.ts';

async function startWithGateway(cell: RunningCell): Promise<string> {
  const gateway = cell.launch('gateway', '--port=0', `--data-dir=${await temporaryFolder()}`);
  await cell.start();
  return String((await logged(gateway, 'ready')).url);
}

describeInBrowser('the dashboard of a cell on Kafka and Redis', () => {
  describeWithOwnServers('while a server is away', () => {
    it('keeps what it had, says that it is stale and why, and recovers by itself', async () => {
      const [kafka, redis] = await Promise.all([ownKafka(), ownRedis()]);
      const cell = newCell({ kafkaBrokers: kafka.brokers, redisUrl: redis.url });
      const url = await startWithGateway(cell);
      await cell.sendOne(HOST);
      await cell.sendOne(BOOT);
      const page = await visit(`${url}/#workloads?name=web`);
      const [body, alerts, dialog] = [page.locator('body'), page.getByLabel('Alerts'), page.getByRole('dialog')];
      async function expectLive(priority: number): Promise<void> {
        await cell.sendOne({ type: 'update', workload: 'web', priority });
        await expectText(card(page, 'Request')).toContain(`priority ${priority}`);
        await expectText(body).not.toMatch(/Stale|Disconnected|Degraded|Unavailable/);
      }
      await expectLive(1);

      await redis.stop('SIGKILL');
      await expectText(alerts).toContain('Redis');
      await expectText(body).toMatch(/Stale: as of .* priority 1 /);
      await ownRedis(redis.port);
      await expectLive(2);

      process.kill(kafka.pid, 'SIGSTOP');
      try {
        await expectText(body).toMatch(/Stale: as of .* priority 2 /);
        await expectText(alerts).toMatch(/isn't ready.*Kafka/);
        await submitDialog(page, 'Release');
        await expectText(dialog).toMatch(/Kafka.* Nothing has changed/);
        await press(dialog, 'Close');
      } finally {
        process.kill(kafka.pid, 'SIGCONT');
      }
      await expectText(alerts).toBe('');
      await expectLive(3);
    }, 240_000);
  });

  describeWithServersOnLinux('with real agents', () => {
    it('follows a drain to its end, and says which agent it waits for', async () => {
      const [cell, folder] = [newCell(), await temporaryFolder()];
      const url = await startWithGateway(cell);
      const [h1, h2] = ['h1', 'h2'].map((name) => new ProcessHost(name, folder, url, '--stop-seconds=1'));
      onTestFinished(async () => void (await Promise.all([h1, h2].map((host) => host.powerOff(false)))));
      await (await h1.startAgent()).ready;
      await expect.poll(() => cell.providers(), WAIT_OPTIONS).toHaveLength(1);
      await cell.sendOne({ ...BOOT, count: 2, resources: { VCPU: 1 }, spec: { command: ['sleep', '900'] } });
      const hostsOfJobs = () => jobsUnder(folder).map(({ host }) => host);
      await expect.poll(hostsOfJobs, WAIT_OPTIONS).toEqual(['h1', 'h1']);

      const page = await visit(`${url}/#providers?name=h1`);
      const drain = card(page, 'Drain');
      await submitDialog(page, 'Drain');
      await expectText(drain).toMatch(/2 stuck .* the drain goes on by itself/);
      await h1.stopAgent();
      await h2.startAgent();
      await expectText(drain).toMatch(/2 on the way .* web #0 h1 h2 The agents of h1 and h2/);
      await h1.startAgent();
      await expectText(drain).toContain('nothing is left here');
      await expect.poll(hostsOfJobs, WAIT_OPTIONS).toEqual(['h2', 'h2']);
    });
  });
});
