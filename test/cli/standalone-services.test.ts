import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { freePort } from '../../deploy/local/loopback.ts';
import { berth } from './berth.fixture.ts';

describe.for(['placement-state', 'scheduler', 'gateway', 'compute-reporter'])('%s, run from its main.ts', (service) => {
  const runMain = (...flags: string[]) =>
    execa(process.execPath, ['--import', 'tsx', `services/${service}/src/main.ts`, ...flags], {
      reject: false,
    });

  test('takes the same flags as its berth command', async () => {
    const [alone, mounted] = await Promise.all([runMain('--help'), berth([service, '--help'])]);
    expect(mounted.stdout).toContain(alone.stdout.replace('Usage: ', 'Usage: berth '));
    expect(alone).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('BERTH_KAFKA_BROKERS') });
  });

  test('exits with 2 on an unknown flag, and with 1 and one line on a bad setting', async () => {
    expect(await Promise.all([runMain('--unknown'), runMain('--kafka-brokers', 'kafka')])).toMatchObject([
      { exitCode: 2 },
      {
        exitCode: 1,
        stderr: 'BERTH_KAFKA_BROKERS (--kafka-brokers) must be HOST:PORT, or several with commas',
      },
    ]);
  });

  test('serves its probes while it waits for Kafka, and stops cleanly', async () => {
    const [port, unused] = [await freePort(), `127.0.0.1:${await freePort()}`];
    const redis = service === 'compute-reporter' ? [] : ['--redis-url', `redis://${unused}`];
    const running = runMain('--kafka-brokers', unused, ...redis, '--port', String(port));
    onTestFinished(() => void running.kill());
    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
    expect((await vi.waitFor(() => get('/healthz'), { timeout: 60_000 })).status).toBe(200);
    expect((await get('/readyz')).status).toBe(503);
    const metrics = await (await get('/metrics')).text();
    expect(metrics).toContain(`berth_ready{component="${service}"} 0`);
    expect(metrics).toContain('nodejs_gc_duration_seconds');
    expect(metrics).toContain('nodejs_eventloop_lag_p99_seconds');
    running.kill();
    expect((await running).exitCode).toBe(0);
  });
});
