import { MemoryView, type View, type ViewHead } from '@berth/transport';
import { describe, expect, test, vi } from 'vitest';
import { LedgerEnd } from '../../services/gateway/src/ledger/ledger-end.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

const ASSIGNMENTS = '/v1/providers/h1/assignments';
const VIEW_PATHS = [ASSIGNMENTS, `${ASSIGNMENTS}?after=1`, '/v1/providers/h1', '/v1/workloads', '/v1/workloads/old'];

/** The gateway has a view of its own, which changes only when the test copies the cell's view or a dump into it. */
async function startOnOwnView() {
  const view = new MemoryView();
  const gateway = await startGateway(undefined, { view });
  const { cluster } = gateway;
  await cluster.sendOne(host('h1'));
  await cluster.sendOne(boot('old'));
  const dump = () => dumpOf(cluster.view);
  const restore = async ({ head, rows }: Awaited<ReturnType<typeof dump>>, changes: Partial<ViewHead> = {}) => {
    const incomplete = { ...head, complete: false };
    await view.reset(incomplete);
    await view.write(incomplete, { ...head, ...changes }, rows);
  };
  /** Lets virtual time pass until there is a response. */
  async function read(path: string) {
    let response: Awaited<ReturnType<typeof gateway.call>> | undefined;
    void gateway.call(path).then((value) => (response = value));
    return vi.waitUntil(() => cluster.advance(0.25).then(() => response), { interval: 1, timeout: 30_000 });
  }
  return { ...gateway, view, dump, restore, read };
}

async function dumpOf(view: View) {
  const rows = [];
  for (const table of ['providers', 'workloads', 'usage'] as const) {
    for (const key of ['h1', 'old']) rows.push({ table, key, value: (await view.get([[table, key]])).rows[0] ?? null });
  }
  return { head: await view.head(), rows };
}

const unavailable = (cause: string) => ({
  status: 503,
  body: { error: { code: 'unavailable', message: expect.stringContaining(cause) } },
});

describe('a view that lacks a change that was answered past the gateway', () => {
  test.for(VIEW_PATHS)('gives a new gateway 503 for %s', async (path) => {
    const { cluster, dump, restore, read } = await startOnOwnView();
    await restore(await dump());
    await cluster.sendOne({ type: 'release', workload: 'old' });
    expect(await read(path)).toEqual(unavailable('behind the ledger'));
  });

  test('is refused by a running gateway when it goes back, and served again once it has caught up', async () => {
    const { cluster, dump, restore, read } = await startOnOwnView();
    const old = await dump();
    await restore(old);
    expect((await read('/v1/workloads/old')).status).toBe(200);
    await cluster.sendOne({ type: 'release', workload: 'old' });
    expect(await read('/v1/workloads/old')).toEqual(unavailable('behind the ledger'));
    await restore(await dump());
    expect((await read('/v1/workloads/old')).status).toBe(404);
    await restore(old);
    expect(await read('/v1/workloads/old')).toEqual(unavailable('behind the ledger'));
  });

  test('is waited for', async () => {
    const { cluster, view, dump, restore, call } = await startOnOwnView();
    await restore(await dump());
    await cluster.sendOne({ type: 'release', workload: 'old' });
    const checks = vi.spyOn(view, 'head');
    const response = call('/v1/workloads/old');
    await vi.waitUntil(() => checks.mock.calls.length > 0, 30_000);
    await restore(await dump());
    expect((await response).status).toBe(404);
  });

  test.for([true, false])(
    'is waited for through a takeover or a rebuild, with one lookup for all reads (%s)',
    async (complete) => {
      const { cluster, view, dump, restore, call } = await startOnOwnView();
      await restore(await dump(), { complete });
      await cluster.sendOne({ type: 'release', workload: 'old' });
      const [reads, checks] = [vi.spyOn(view, 'list'), vi.spyOn(view, 'head')];
      const responses = Array.from({ length: 10 }, () => call('/v1/workloads/old'));
      await vi.waitUntil(() => reads.mock.calls.length === 10, 30_000);
      await cluster.advance(20);
      expect(checks.mock.calls.length).toBeLessThan(2 * 20 * 10);
      await restore(await dump());
      for (const { status } of await Promise.all(responses)) expect(status).toBe(404);
    },
  );

  test('does not end a long poll with an older list', async () => {
    const { cluster, view, dump, restore, call } = await startOnOwnView();
    const old = await dump();
    await cluster.sendOne({ type: 'release', workload: 'old' });
    await restore(await dump());
    const { revision } = (await call(ASSIGNMENTS)).body;
    const [reads, checks] = [vi.spyOn(view, 'get'), vi.spyOn(view, 'head')];
    const poll = call(`${ASSIGNMENTS}?after=${revision}`);
    await vi.waitUntil(() => reads.mock.calls.length > 0, 30_000);
    await restore(old);
    await vi.waitUntil(() => checks.mock.calls.length > 0, 30_000);
    await cluster.advance(26);
    expect(await poll).toEqual(unavailable('behind the ledger'));
  });

  test("does not make the gateway's own copy old", async () => {
    const { cluster, dump, restore, read } = await startOnOwnView();
    await restore(await dump(), { complete: false });
    await cluster.sendOne({ type: 'release', workload: 'old' });
    expect((await read('/v1/workloads?host=h1')).body.items).toEqual([]);
  });
});

test("another ledger's view is not served, however far it has come", async () => {
  const { dump, restore, read } = await startOnOwnView();
  await restore(await dump(), { ledger: 'other', sequence: 1e6, offset: 1e6 });
  expect(await read(ASSIGNMENTS)).toEqual(unavailable('another ledger'));
});

test('a view is not served if the ledger has lost its last commit', async () => {
  const { dump, restore, read } = await startOnOwnView();
  await restore(await dump(), { offset: 1e6 });
  expect(await read(ASSIGNMENTS)).toEqual(unavailable('which the ledger has lost'));
});

test('a view that lacks only an empty commit is served', async () => {
  const { cluster, dump, restore, read } = await startOnOwnView();
  const before = await dump();
  await restore(before);
  await cluster.restart('placement-state');
  expect((await dump()).head.sequence).toBe(before.head.sequence + 1);
  expect((await read('/v1/workloads/old')).status).toBe(200);
});

test('a read that began before the first commit is served', async () => {
  const { cluster, call } = await startGateway();
  vi.spyOn(cluster.log, 'endOffsets').mockResolvedValueOnce([0]);
  expect((await call('/v1/providers')).body.items).toEqual([]);
});

test('without the log no read is served, because its age is unknown', async () => {
  const { cluster, call, post } = await startGateway();
  await post(host('h1'));
  expect((await call(ASSIGNMENTS)).status).toBe(200);
  vi.spyOn(cluster.log, 'endOffsets').mockRejectedValue(new Error('away'));
  expect(await call(ASSIGNMENTS)).toEqual(unavailable("can't read the ledger from the in-process log: away"));
});

test('concurrent reads share a lookup of the end, but never one that began before them', async () => {
  const { cluster, context } = await startGateway();
  const answers: Array<(ends: number[]) => void> = [];
  vi.spyOn(cluster.log, 'endOffsets').mockImplementation(() => new Promise((resolve) => answers.push(resolve)));
  const ledgerEnd = new LedgerEnd(cluster.log, context);
  const first = ledgerEnd.offset();
  await cluster.advance(0);
  const later = [ledgerEnd.offset(), ledgerEnd.offset()];
  answers[0]([1]);
  await cluster.advance(0);
  answers[1]([2]);
  expect([await first, await Promise.all(later), answers.length]).toEqual([1, [2, 2], 2]);
});
