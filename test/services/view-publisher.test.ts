import { audit } from '@berth/audit';
import type { VirtualCluster } from '@berth/simulator';
import { MemoryView, type ViewHead, ViewUnavailable } from '@berth/transport';
import { describe, expect, test, vi } from 'vitest';
import { boot, clusterAfter, host, policy, providerOf, report, setStatus } from '../scenarios/cluster.fixture.ts';

const hosts = (count: number) => Array.from({ length: count }, (_, index) => host(`h${index}`, 4));
const aggregate = (fields: object) => ({ type: 'aggregate.set', aggregate: 'all', ...fields });
const release = (workload: string) => ({ type: 'release', workload });
/** A value this long counts as 200 rows, so a few workloads fill a slice of a rebuild, or a write. */
const LARGE = { spec: 'x'.repeat(200 * 256) };

async function expectViewToMatchLedger({ log, view, context }: VirtualCluster): Promise<void> {
  const { sequence, ...found } = await audit(log, view, context.signal);
  expect(found).toMatchObject({ violations: [], view: { sequence } });
}

/** Makes the view's writes fail until the returned function is called, which waits for the next attempt. */
function startOutage(cluster: VirtualCluster): () => Promise<void> {
  const write = vi.spyOn(cluster.view, 'write').mockRejectedValue(new ViewUnavailable('away'));
  return () => {
    write.mockRestore();
    return cluster.advance(2);
  };
}

/** Holds the next write until the returned function is called. */
function holdNextWrite({ view }: VirtualCluster): () => void {
  let resume = () => {};
  const resumed = new Promise<void>((resolve) => {
    resume = resolve;
  });
  vi.spyOn(view, 'write').mockImplementationOnce(async (...given) => {
    await resumed;
    return MemoryView.prototype.write.apply(view, given);
  });
  return resume;
}

async function loseView({ view }: VirtualCluster): Promise<void> {
  await view.reset({ ...((await view.head()) as ViewHead), generation: 'lost', complete: false });
}

describe('the rows of a change', () => {
  test.for<[string, object, string[]]>([
    ['the policy', policy({ allocationRatios: { VCPU: 2 } }), ['policy']],
    ["an aggregate's rules", aggregate({ metadata: { cpu_allocation_ratio: 2 } }), ['aggregates']],
    ['a boot', boot('b', 1), ['usage', 'workloads', 'workloads:order']],
    ['a start of one instance of many', report('started', 'h0', 'a', 2), ['instances', 'usage']],
    ['a load', { type: 'provider.heartbeat', provider: 'h0', load: { cpu: 0.5 } }, ['loads']],
  ])('%s rewrites only its own', async ([, message, tables]) => {
    const cluster = await clusterAfter(host('h0', 4), boot('a', 1, { count: 3 }), ...hosts(20));
    await cluster.sendOne(aggregate({ providers: hosts(20).map(({ provider }) => provider) }));
    const write = vi.spyOn(cluster.view, 'write');
    await cluster.sendOne(message);
    expect(write.mock.calls.flatMap(([, , rows]) => rows.map(({ table }) => table)).sort()).toEqual(tables);
    await expectViewToMatchLedger(cluster);
  });

  test("a provider's document follows the policy and its aggregates", async () => {
    const cluster = await clusterAfter(host('h0', 4), boot('a', 4), policy({ allocationRatios: { VCPU: 2 } }));
    expect(await providerOf(cluster, 'h0')).toMatchObject({ inventory: { VCPU: { capacity: 8, used: 4 } } });
    await cluster.sendOne(aggregate({ providers: ['h0'], metadata: { cpu_allocation_ratio: 0.5 } }));
    expect(await providerOf(cluster, 'h0')).toMatchObject({ inventory: { VCPU: { capacity: 2 } }, overCapacity: true });
  });

  test('one that is too large for one write is not readable until its last', async () => {
    const cluster = await clusterAfter(host('h0', 1000));
    const [write, reset] = [vi.spyOn(cluster.view, 'write'), vi.spyOn(cluster.view, 'reset')];
    const providers = Array.from({ length: 40_100 }, (_, index) => `h${index}`);
    await cluster.sendOne(aggregate({ providers }));
    expect(write.mock.calls.map(([, { complete }]) => complete)).toEqual([false, true]);
    expect((await providerOf(cluster, 'h0')).aggregates).toEqual(['all']);
    expect(reset).not.toHaveBeenCalled();
  });
});

describe('a view that is behind', () => {
  const GPU = { provider: 'h0/gpu', inventory: { GPU: 1 } };

  test.for(['an outage', 'a takeover'])('is caught up after %s, without a rebuild', async (cause) => {
    const cluster = await clusterAfter(
      host('h0', 4, { children: [GPU] }),
      boot('moved', 1),
      boot('shrunk', 1, { count: 3 }),
      host('h1', 4),
      host('deleted', 0),
      boot('released', 1, { count: 2 }),
      aggregate({ providers: ['h0'] }),
    );
    const reset = vi.spyOn(cluster.view, 'reset');
    const endOutage = startOutage(cluster);
    for (const message of [
      release('released'),
      { type: 'move', workload: 'moved' },
      report('started', 'h1', 'moved'),
      { type: 'update', workload: 'shrunk', count: 1 },
      host('h0', 4),
      { type: 'provider.delete', provider: 'deleted' },
      { type: 'aggregate.delete', aggregate: 'all' },
      policy({ strategy: 'pack' }),
      boot('new', 1, { count: 2 }),
      setStatus('h1', 'draining'),
    ])
      expect((await cluster.sendOne(message)).status).not.toMatch(/invalid|refused/);
    if (cause === 'a takeover') await cluster.restart('placement-state');
    await endOutage();
    await expectViewToMatchLedger(cluster);
    expect(reset).not.toHaveBeenCalled();
  });

  test('is rebuilt if compaction has removed a tombstone that it lacks', async () => {
    const cluster = await clusterAfter(host('gone', 1), host('kept', 1));
    const endOutage = startOutage(cluster);
    await cluster.sendOne({ type: 'provider.delete', provider: 'gone' });
    const providers = Array.from({ length: 2000 }, (_, index) => `h${index}`);
    for (let round = 0; round < 7; round++) await cluster.sendOne(aggregate({ providers: round % 2 ? [] : providers }));
    const reset = vi.spyOn(cluster.view, 'reset');
    await endOutage();
    expect(reset).toHaveBeenCalledOnce();
    expect((await cluster.providers()).map(({ provider }) => provider)).toEqual(['kept']);
  });

  test('is rebuilt if the ledger has another commit in the place of its last', async () => {
    const cluster = await clusterAfter(host('h0', 1));
    const head = (await cluster.view.head()) as ViewHead;
    await cluster.view.write(head, { ...head, time: head.time - 1 }, [{ table: 'usage', key: 'lost', value: '' }]);
    await cluster.restart('placement-state');
    await expectViewToMatchLedger(cluster);
  });

  test('is rebuilt if a row that the catch-up needs is damaged', async () => {
    const cluster = await clusterAfter(host('h0', 1), boot('a', 1));
    const head = (await cluster.view.head()) as ViewHead;
    await cluster.view.write(head, head, [{ table: 'workloads', key: 'a', value: 'not JSON' }]);
    const endOutage = startOutage(cluster);
    await cluster.sendOne(release('a'));
    await endOutage();
    await expectViewToMatchLedger(cluster);
  });

  test('slows the answers once it is far behind, stops none, and catches up', async () => {
    const cluster = await clusterAfter();
    const { clock } = cluster;
    const resume = holdNextWrite(cluster);
    const start = clock.now();
    await cluster.sendOne(host('first', 1000));
    await cluster.sendOne(host('second', 1));
    expect(clock.now()).toBe(start);

    for (let index = 0; clock.now() === start; index++)
      expect(await cluster.sendOne(boot(`w${index}`, 1, LARGE))).toMatchObject({ status: 'placed' });
    expect(clock.now() - start).toBe(2000);

    resume();
    await cluster.advance(0);
    await expectViewToMatchLedger(cluster);
  });
});

describe('a rebuild', () => {
  test('takes in the changes that are made between its slices', async () => {
    const names = Array.from({ length: 150 }, (_, index) => `w${index}`);
    const cluster = await clusterAfter(host('h0', 1000));
    await cluster.sendTogether(names.map((name) => boot(name, 1, { count: 2, ...LARGE })));
    await loseView(cluster);
    const resume = holdNextWrite(cluster);
    await cluster.sendOne(policy({}));
    await cluster.sendTogether([release('w0'), release('w149'), report('started', 'h0', 'w148', 1), boot('new', 1)]);
    expect(await cluster.view.head()).toMatchObject({ complete: false });
    resume();
    await cluster.advance(0);
    await expectViewToMatchLedger(cluster);
  });

  test('shows nothing of a step whose commit is in flight', async () => {
    const cluster = await clusterAfter();
    const openWriter = cluster.log.writer.bind(cluster.log);
    let [isHeld, fail] = [false, (_: Error) => {}];
    vi.spyOn(cluster.log, 'writer').mockImplementationOnce(async () => {
      const writer = await openWriter();
      const commit = (records) => (isHeld ? new Promise((_, reject) => (fail = reject)) : writer.commit(records));
      return { commit, close: () => writer.close() };
    });
    await cluster.restart('placement-state');
    isHeld = true;
    await cluster.log.append([{ topic: 'reports', key: 'h0', value: JSON.stringify(host('h0', 1)) }]);
    await cluster.advance(0);
    await loseView(cluster);
    const write = vi.spyOn(cluster.view, 'write');
    await cluster.advance(120);
    expect(write).not.toHaveBeenCalled();
    fail(new Error('the commit failed'));
    await cluster.advance(1);
    await expectViewToMatchLedger(cluster);
  });

  test('a dump from its middle is not taken for the finished view', async () => {
    const cluster = await clusterAfter(host('h1', 4));
    const { view } = cluster;
    await loseView(cluster);
    const reset = vi.spyOn(view, 'reset');
    await cluster.sendOne(policy({}));

    await view.reset(reset.mock.calls[0]?.[0] ?? expect.unreachable('the view was not rebuilt'));
    await cluster.sendOne(host('h2', 4));
    expect((await cluster.providers()).map(({ provider }) => provider)).toEqual(['h1', 'h2']);
  });
});
