import { pbkdf2Sync } from 'node:crypto';
import { FatalError, systemClock } from '@berth/base';
import { describe, expect, it } from 'vitest';
import { localMachineSource } from './machine/local-machine.ts';
import { ReporterHarness } from './reporter.fixture.ts';
import { providerFileSource } from './reports/source.ts';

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

function reportOn(file: unknown[], heartbeatSeconds?: number): ReporterHarness {
  const read = async () => file.map((value, index) => ({ value, where: `fleet.yaml:${index + 1}` }));
  return new ReporterHarness(providerFileSource(read), heartbeatSeconds);
}

describe('a reporter for a provider file', () => {
  it('logs a conflict once, and sends everything under its machine id until it is accepted', async () => {
    const harness = reportOn([{ ...host, machineId: 'm1' }, ssd]);
    const everything = [inventoryOf('h1'), ssd, heartbeatOf('h1')].map((each) => ({ ...each, machineId: 'm1' }));
    harness.conflicts = ['refused'];
    await harness.round();
    expect(await harness.round()).toMatchObject(everything);
    harness.conflicts = [];
    expect(await harness.round()).toMatchObject(everything);
    expect(await harness.round()).toHaveLength(1);
    expect(harness.context.logged).toEqual(['refused', 'ready', 'reporting normally again']);
  });

  it('publishes the file, logs that it is ready, and then sends only heartbeats', async () => {
    const harness = reportOn([host, ssd]);
    expect(harness.reporter.ready).toBe(false);
    expect(await harness.round()).toMatchObject([inventoryOf('h1'), ssd, heartbeatOf('h1')]);
    expect(harness.reporter.ready).toBe(true);
    expect(await harness.round()).toEqual([heartbeatOf('h1')]);
    expect(harness.context.logged).toEqual(['ready']);
  });

  it('publishes only the provider that changed', async () => {
    const file: unknown[] = [host, node];
    const harness = reportOn(file);
    await harness.round();
    file[1] = { ...node, available: false };
    expect(await harness.round()).toMatchObject([
      { ...inventoryOf('bm1'), available: false },
      heartbeatOf('h1'),
      heartbeatOf('bm1'),
    ]);
  });

  it('resends everything every tenth round, in case the cell lost its state', async () => {
    const harness = reportOn([host]);
    const repeats: number[] = [];
    for (let round = 0; round <= 20; round++) if ((await harness.round()).length > 1) repeats.push(round);
    expect(repeats).toEqual([0, 10, 20]);
  });

  it('withdraws capabilities that are removed from the file, and stops reporting a removed provider', async () => {
    const file = [host, ssd, node];
    const harness = reportOn(file);
    await harness.round();
    file.length = 1;
    expect(await harness.round()).toEqual([{ ...ssd, capabilities: [] }, heartbeatOf('h1')]);
    expect(await harness.round()).toEqual([heartbeatOf('h1')]);
  });

  it.each([
    { ttlSeconds: undefined, heartbeatSeconds: undefined, pauseMs: 30_000 },
    { ttlSeconds: 600, heartbeatSeconds: 5, pauseMs: 5000 },
    { ttlSeconds: 6, heartbeatSeconds: 60, pauseMs: 2000 },
  ])(
    'sends a heartbeat every $pauseMs ms for a TTL of $ttlSeconds s',
    async ({ ttlSeconds, heartbeatSeconds, pauseMs }) => {
      const harness = reportOn([node, { ...host, ttlSeconds }], heartbeatSeconds);
      expect(await harness.context.clock.pending()).toBe(pauseMs);
    },
  );

  it('drops a timestamp that could override a later report, and marks the inventory as its own', async () => {
    const [inventory] = await reportOn([{ ...host, at: '2999-01-01T00:00:00Z' }]).round();
    expect(inventory).toEqual({ ...inventoryOf('h1'), fromReporter: true, inventory: { VCPU: { total: 4 } } });
  });

  it('retries during an outage, and then publishes the current content in full', async () => {
    const file: unknown[] = [host];
    const harness = reportOn(file);
    await harness.round();
    harness.reachable = false;
    await harness.round();
    expect(harness.reporter.ready).toBe(false);
    file.push(node);
    harness.reachable = true;
    expect((await harness.round()).slice(0, 2)).toMatchObject([inventoryOf('h1'), inventoryOf('bm1')]);
    expect(harness.context.logged).toEqual(['ready', 'waiting for the cell']);
  });

  it('stops cleanly during an outage, without ever having been ready', async () => {
    const harness = reportOn([host]);
    harness.reachable = false;
    await harness.round();
    harness.context.stop();
    await expect(harness.running).resolves.toBeUndefined();
    expect(harness.context.logged).toEqual(['waiting for the cell']);
  });

  it.each([
    [[host, { provider: 'h2', inventroy: {} }], 'fleet.yaml:2: inventroy: unknown field (did you mean inventory?)'],
    [[{ type: 'boot' }], 'fleet.yaml:1: type: must be provider.inventory or provider.capabilities'],
    [['h1'], 'fleet.yaml:1: a message must be one JSON object'],
    [[host, { provider: 'h2', children: [host] }], 'fleet.yaml:2: the provider h1 is also declared at fleet.yaml:1'],
    [[{ ...host, capabilities: Array(200_000).fill('a:bcd') }], 'fleet.yaml:1: the report takes'],
    [[], 'the provider file lists no providers'],
  ])('refuses to start on bad file %#, naming the location and the cause', async (file, message) => {
    const { running } = reportOn(file);
    await expect(running).rejects.toThrow(message);
    await expect(running).rejects.toBeInstanceOf(FatalError);
  });

  it('keeps the last good content of a file that becomes invalid, and logs that once', async () => {
    const file: unknown[] = [host];
    const harness = reportOn(file);
    await harness.round();
    file[0] = { ...host, inventory: { VCPU: -1 } };
    expect([await harness.round(), await harness.round()]).toEqual([[heartbeatOf('h1')], [heartbeatOf('h1')]]);
    file[0] = { ...host, inventory: { VCPU: 8 } };
    expect((await harness.round())[0]).toMatchObject({ inventory: { VCPU: { total: 8 } } });
    expect(harness.context.logged).toEqual([
      'ready',
      expect.stringMatching(/^fleet.yaml:1: inventory.VCPU.*keeping the last good content$/),
      'reporting normally again',
    ]);
  });
});

it("puts this machine's load in its heartbeat", async () => {
  const source = localMachineSource({ name: 'h1' });
  // On the manual clock, the harness would mistake the disk timeout for the pause between two rounds.
  const harness = new ReporterHarness((seconds, context) => source(seconds, { ...context, clock: systemClock }));
  const loadWhileBusy = async () => {
    pbkdf2Sync('work', 'salt', 200_000, 64, 'sha512');
    const [heartbeat] = (await harness.round()).filter((report) => report.type === 'provider.heartbeat');
    return heartbeat?.load;
  };

  await expect.poll(async () => (await loadWhileBusy())?.cpu, { timeout: 30_000 }).toBeGreaterThan(0);
  expect((await loadWhileBusy())?.memory).toBeGreaterThan(0);
});
