import { expect, it } from 'vitest';
import { berth, HOST } from '../cli/berth.fixture.ts';
import { sendToRedis } from '../harness/redis-commands.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell, ownRedis } from './cell.fixture.ts';
import { describeWithOwnServers, servers } from './servers.ts';

/** Redis checks its memory only before a write, so the view must take several writes of up to 2,000 hosts. */
const HOSTS = Array.from({ length: 5000 }, (_, index) => ({ ...HOST, provider: `host-${index}` }));
/** Enough for Redis's own buffers, and about a tenth of what the view of these hosts takes. */
const SPARE_BYTES = 500_000;

describeWithOwnServers('a cell that is not working', () => {
  it('names a missing scheduler and a Redis that is too small, everywhere, and recovers from both', async () => {
    const redis = await ownRedis();
    const cell = newCell({ ...servers(), redisUrl: redis.url });
    const [writer, gateway] = [cell.launch('placement-state', '--port=0'), cell.launch('gateway', '--port=0')];
    const url = String((await logged(gateway, 'ready')).url);
    const writerUrl = `http://127.0.0.1:${(await logged(writer, 'serving')).address.port}`;
    const get = async (path: string, base = url) => {
      const response = await fetch(base + path);
      return { code: response.status, ...(await response.json()) };
    };
    async function expectProblem(code: string, text: string): Promise<void> {
      const problems = [{ code, message: expect.stringContaining(text) }];
      for (const base of [url, writerUrl])
        await expect
          .poll(() => get('/readyz', base), WAIT_OPTIONS)
          .toEqual({ code: 200, status: 'degraded', problems });
      await expect
        .poll(() => get('/readyz/cell'), WAIT_OPTIONS)
        .toMatchObject({ code: 503, error: { message: expect.stringContaining(text) } });
      await expect.poll(() => get('/v1/status'), WAIT_OPTIONS).toMatchObject({ problems });
    }
    const expectReady = () =>
      expect.poll(() => get('/readyz/cell'), WAIT_OPTIONS).toEqual({ code: 200, status: 'ready' });

    await cell.sendOne(HOST);
    const used = Number(/used_memory:(\d+)/.exec(String(await sendToRedis(redis.url, 'INFO', 'memory')))?.[1]);
    await cell.sendTogether(HOSTS);
    await expectProblem('no-scheduler', 'no scheduler is running');
    expect((await berth(['status', '--url', url])).stdout).toMatch(/Problems\s+no scheduler is running/);
    await Promise.all([writer, gateway].map((service) => logged(service, 'no scheduler is running')));
    cell.launch('scheduler');
    await expectReady();

    for (const [policy, evidence] of [
      ['noeviction', 'it refuses writes with OOM'],
      ['allkeys-lru', 'it keeps evicting keys'],
    ] as const) {
      await sendToRedis(
        redis.url,
        'CONFIG',
        'SET',
        'maxmemory-policy',
        policy,
        'maxmemory',
        String(used + SPARE_BYTES),
      );
      expect(await cell.sendOne({ ...HOST, provider: policy })).toMatchObject({ status: 'applied' });
      const text = `is too small for the view: ${evidence}`;
      await expectProblem('view-too-large', text);
      await expect
        .poll(() => get('/v1/providers'), WAIT_OPTIONS)
        .toMatchObject({ code: 503, error: { message: expect.stringContaining(text) } });
      await logged(writer, ({ cause }) => String(cause).includes(text));
      expect(await (await fetch(`${writerUrl}/metrics`)).text()).toContain('berth_view_too_large 1');

      await sendToRedis(redis.url, 'CONFIG', 'SET', 'maxmemory', '0');
      await expect.poll(() => get(`/v1/providers/${policy}`), WAIT_OPTIONS).toMatchObject({ code: 200 });
      await expectReady();
    }
  });
});
