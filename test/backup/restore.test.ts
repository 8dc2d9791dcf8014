import type { Result } from '@berth/api';
import { type Context, runUntilFirstExit, systemClock } from '@berth/base';
import { LogClient } from '@berth/client';
import { PlacementState } from '@berth/placement-state';
import { Scheduler } from '@berth/scheduler';
import { LedgerFollower } from '@berth/state';
import { restoreSnapshot, type Snapshot, takeSnapshot } from '@berth/state/backup';
import { type Log, MemoryLog, MemoryView } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RECOVERING_CELL } from '../gateway/recovering-cell.fixture.ts';

const host = (provider: string) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 3 } });
const boot = (workload: string) => ({ type: 'boot', id: workload, workload, resources: { VCPU: 1 } });
const claimOf = (result?: Result) => result?.placements?.[0]?.claim;

const context: Context = {
  clock: systemClock,
  random: Math.random,
  logger: pino({ enabled: false }),
  signal: new AbortController().signal,
};

function newLog(): Log {
  const log = new MemoryLog({ clock: systemClock });
  onTestFinished(() => log.close());
  return log;
}

/** Runs placement-state and a scheduler on the log until all of the messages have results. */
async function serve(log: Log, ...messages: unknown[]): Promise<Result[]> {
  const options = { log, view: new MemoryView() };
  const results: Result[] = [];
  await runUntilFirstExit(context, [
    (inner) => new PlacementState(options, inner).run(),
    (inner) => new Scheduler(options, inner).run(),
    async (inner) => {
      const client = new LogClient({ log, newId: () => crypto.randomUUID() }, inner);
      void client.run();
      for await (const result of client.send(messages)) results.push(result);
    },
  ]);
  return results;
}

async function snapshotOf(...messages: unknown[]): Promise<Snapshot> {
  const log = newLog();
  await serve(log, ...messages);
  return takeSnapshot(log, context.signal);
}

test('a restored cell keeps its state and request ids, and reuses no claim id that was issued after the backup', async () => {
  const [old, restored] = [newLog(), newLog()];
  const [, first] = await serve(old, host('h1'), boot('first'));
  const snapshot = await takeSnapshot(old, context.signal);
  const lost = await serve(old, boot('lost'), boot('also-lost'));

  await restoreSnapshot(snapshot, restored, context);

  const [again, ...later] = await serve(restored, boot('first'), boot('a'), boot('b'), boot('c'));
  expect(again).toMatchObject({ repeat: true, placements: first?.placements });
  expect(later.map(({ status }) => status)).toEqual(['placed', 'placed', 'refused']);
  expect(new Set([first, ...lost, ...later.slice(0, 2)].map(claimOf)).size).toBe(5);
});

test('kept shares and pending stops go on after a restore', async () => {
  const log = newLog();
  await restoreSnapshot(await snapshotOf(...RECOVERING_CELL), log, context);
  expect(
    await serve(
      log,
      { type: 'aggregate.set', aggregate: 'disks', providers: ['disks', 'h9'] },
      { type: 'provider.inventory', provider: 'h9', inventory: { SLOT: 1 } },
      { type: 'boot', workload: 'too-big', resources: { SLOT: 1, DISK_GB: 7 } },
      { type: 'update', workload: 'urgent' },
      { type: 'instance.stopped', provider: 'h1', claim: 'c1' },
      { type: 'update', workload: 'urgent' },
    ),
  ).toMatchObject([
    {},
    {},
    { status: 'refused', reason: { code: 'no-capacity' } },
    { placements: [{ startsAfter: ['c1'] }] },
    { status: 'applied' },
    { placements: [expect.not.objectContaining({ startsAfter: ['c1'] })] },
  ]);
});

test('input that was in the topics before the restore is not replayed', async () => {
  const log = newLog();
  await log.append([
    { topic: 'requests', key: null, value: JSON.stringify({ type: 'release', workload: 'web' }) },
    {
      topic: 'commands',
      key: null,
      value: JSON.stringify({ type: 'provider.set', provider: 'h1', status: 'fenced' }),
    },
  ]);
  await restoreSnapshot(await snapshotOf(host('h1'), boot('web')), log, context);
  expect(await serve(log, boot('web'))).toMatchObject([{ status: 'placed' }]);
});

test('a cell that has state is refused, and its writer is not fenced', async () => {
  const log = newLog();
  await serve(log, host('h1'));
  const writer = vi.spyOn(log, 'writer');
  await expect(restoreSnapshot(await snapshotOf(host('h2')), log, context)).rejects.toThrow('it has state');
  expect(writer).not.toHaveBeenCalled();
});

test('an interrupted restore is neither served nor backed up, and the next restore replaces it', async () => {
  const log = newLog();
  const writer = await log.writer();
  vi.spyOn(log, 'writer').mockResolvedValueOnce({
    commit: (records) =>
      String(records[0]?.value).includes('"sequence":0') || records[0]?.key !== '["commit"]'
        ? writer.commit(records)
        : Promise.reject(new Error('cut short')),
    close: () => writer.close(),
  });
  await expect(restoreSnapshot(await snapshotOf(host('first')), log, context)).rejects.toThrow('cut short');

  const follower = new LedgerFollower(log, context);
  const loading = runUntilFirstExit(context, [
    (inner) => follower.follow(inner, 1000),
    (inner) => follower.waitUntilLoaded(inner),
  ]);
  await expect(loading).rejects.toThrow('run berth restore again');
  await expect(takeSnapshot(log, context.signal)).rejects.toThrow('has not finished');

  const second = await snapshotOf(host('second'));
  await restoreSnapshot(second, log, context);
  expect((await takeSnapshot(log, context.signal)).entities).toEqual(second.entities);
});

test('a state that needs several transactions is restored completely', async () => {
  const [log, spec] = [newLog(), 'x'.repeat(60_000)];
  const waiting = Array.from({ length: 80 }, (_, index) => ({ ...boot(`w${index}`), spec, wait: true }));
  const snapshot = await snapshotOf(...waiting);
  await restoreSnapshot(snapshot, log, context);
  const { entities } = await takeSnapshot(log, context.signal);
  expect(entities).toEqual(snapshot.entities.filter(({ type }) => type !== 'window'));
});
