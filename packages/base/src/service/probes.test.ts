import { Server } from 'node:http';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../runtime/context.ts';
import { Metrics } from './metrics.ts';
import { runWithProbes } from './probes.ts';
import { settingsOf } from './settings.fixture.ts';

test('a probe port outside loopback is refused without tokens, before anything listens', async () => {
  const listen = vi.spyOn(Server.prototype, 'listen').mockImplementation(() => expect.unreachable());
  onTestFinished(() => listen.mockRestore());
  const settings = settingsOf({ host: '0.0.0.0', port: '0' });
  const context = {
    clock: systemClock,
    random: Math.random,
    logger: pino({ enabled: false }),
    signal: AbortSignal.abort(),
  };
  await expect(runWithProbes({ ready: true, run: async () => {} }, settings, context, new Metrics())).rejects.toThrow(
    'no tokens',
  );
});

test('a metric that throws fails the scrape, and not the service', async () => {
  const metrics = new Metrics();
  metrics.gauge('broken', 'Throws.', () => expect.unreachable());
  const lines = [];
  const logger = pino({}, { write: (line) => void lines.push(JSON.parse(line)) });
  const statusOf = async (path: string) => (await fetch(`http://127.0.0.1:${lines[0].address.port}${path}`)).status;
  const statuses = [];
  const run = async () => void statuses.push(await statusOf('/metrics'), await statusOf('/healthz'));
  const context = { clock: systemClock, random: Math.random, logger, signal: new AbortController().signal };
  await runWithProbes({ ready: true, run }, settingsOf({ port: '0' }), context, metrics);
  expect(statuses).toEqual([500, 200]);
});
