import { FatalError } from '@berth/runtime';
import { describe, expect, it } from 'vitest';
import { listedProviders } from './listed-providers.ts';
import { Trial } from './reporter.fixture.ts';

const host = { provider: 'h1', inventory: { VCPU: 4 } };
const node = { provider: 'bm1', baremetal: 'gold' };
const ssd = {
  type: 'provider.capabilities',
  provider: 'h1',
  source: 'storage',
  capabilities: ['storage:ssd'],
};
const inventoryOf = (provider: string) => ({ type: 'provider.inventory', provider });
const heartbeatOf = (provider: string) => ({ type: 'provider.heartbeat', provider });

function reportOn(file: unknown[], heartbeatSeconds?: number): Trial {
  const read = async () => file.map((value, index) => ({ value, where: `fleet.yaml:${index + 1}` }));
  return new Trial(listedProviders(read), heartbeatSeconds);
}

describe('a reporter of listed providers', () => {
  it('publishes the file, says that it is ready, and then sends only heartbeats', async () => {
    const trial = reportOn([host, ssd]);
    expect(trial.reporter.ready).toBe(false);
    expect(await trial.round()).toMatchObject([inventoryOf('h1'), ssd, heartbeatOf('h1')]);
    expect(trial.reporter.ready).toBe(true);
    expect(await trial.round()).toEqual([heartbeatOf('h1')]);
    expect(trial.context.logged).toEqual(['ready']);
  });

  it('publishes only the provider that changed', async () => {
    const file: unknown[] = [host, node];
    const trial = reportOn(file);
    await trial.round();
    file[1] = { ...node, available: false };
    expect(await trial.round()).toMatchObject([
      { ...inventoryOf('bm1'), available: false },
      heartbeatOf('h1'),
      heartbeatOf('bm1'),
    ]);
  });

  it('repeats everything each tenth round, for a cell that was wiped', async () => {
    const trial = reportOn([host]);
    const repeats: number[] = [];
    for (let round = 0; round <= 20; round++) if ((await trial.round()).length > 1) repeats.push(round);
    expect(repeats).toEqual([0, 10, 20]);
  });

  it('withdraws capabilities that leave the file, and falls silent about a provider that does', async () => {
    const file = [host, ssd, node];
    const trial = reportOn(file);
    await trial.round();
    file.length = 1;
    expect(await trial.round()).toEqual([{ ...ssd, capabilities: [] }, heartbeatOf('h1')]);
    expect(await trial.round()).toEqual([heartbeatOf('h1')]);
  });

  it.each([
    { ttlSeconds: undefined, heartbeatSeconds: undefined, pauseMs: 30_000 },
    { ttlSeconds: 600, heartbeatSeconds: 5, pauseMs: 5000 },
    { ttlSeconds: 6, heartbeatSeconds: 60, pauseMs: 2000 },
  ])(
    'beats every $pauseMs ms for a ttl of $ttlSeconds s',
    async ({ ttlSeconds, heartbeatSeconds, pauseMs }) => {
      const trial = reportOn([node, { ...host, ttlSeconds }], heartbeatSeconds);
      expect(await trial.context.clock.pending()).toBe(pauseMs);
    },
  );

  it('sends no time that could outrank a later report', async () => {
    const [inventory] = await reportOn([{ ...host, at: '2999-01-01T00:00:00Z' }]).round();
    expect(inventory).toEqual({ ...inventoryOf('h1'), inventory: { VCPU: { total: 4 } } });
  });

  it('waits out an outage, and then publishes everything as it is by then', async () => {
    const file: unknown[] = [host];
    const trial = reportOn(file);
    await trial.round();
    trial.reachable = false;
    await trial.round();
    expect(trial.reporter.ready).toBe(false);
    file.push(node);
    trial.reachable = true;
    expect((await trial.round()).slice(0, 2)).toMatchObject([inventoryOf('h1'), inventoryOf('bm1')]);
    expect(trial.context.logged).toEqual(['ready', 'waiting for the cell']);
  });

  it('stops cleanly in an outage, without ever having been ready', async () => {
    const trial = reportOn([host]);
    trial.reachable = false;
    await trial.round();
    trial.context.stop();
    await expect(trial.running).resolves.toBeUndefined();
    expect(trial.context.logged).toEqual(['waiting for the cell']);
  });

  it.each([
    [
      [host, { provider: 'h2', inventroy: {} }],
      'fleet.yaml:2: inventroy: unknown field (did you mean inventory?)',
    ],
    [[{ type: 'boot' }], 'fleet.yaml:1: type: must be provider.inventory or provider.capabilities'],
    [['h1'], 'fleet.yaml:1: a message must be one JSON object'],
    [
      [host, { provider: 'h2', children: [host] }],
      'fleet.yaml:2: the provider h1 is also declared at fleet.yaml:1',
    ],
    [[{ ...host, capabilities: Array(200_000).fill('a:bcd') }], 'fleet.yaml:1: the report takes'],
    [[], 'the provider file lists no providers'],
  ])('refuses to start on bad file %#, naming the place and the cause', async (file, message) => {
    const { running } = reportOn(file);
    await expect(running).rejects.toThrow(message);
    await expect(running).rejects.toBeInstanceOf(FatalError);
  });

  it('keeps the last good content of a file that goes bad, and says so once', async () => {
    const file: unknown[] = [host];
    const trial = reportOn(file);
    await trial.round();
    file[0] = { ...host, inventory: { VCPU: -1 } };
    expect([await trial.round(), await trial.round()]).toEqual([[heartbeatOf('h1')], [heartbeatOf('h1')]]);
    file[0] = { ...host, inventory: { VCPU: 8 } };
    expect((await trial.round())[0]).toMatchObject({ inventory: { VCPU: { total: 8 } } });
    expect(trial.context.logged).toEqual([
      'ready',
      expect.stringMatching(/^fleet.yaml:1: inventory.VCPU.*keeping the last good content$/),
      'reporting normally again',
    ]);
  });
});
