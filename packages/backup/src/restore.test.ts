import { LogClient } from '@berth/client';
import type { Result } from '@berth/contracts';
import { Follower } from '@berth/ledger';
import { type Log, MemoryLog } from '@berth/log';
import { PlacementState } from '@berth/placement-state';
import { type Context, runTogether, systemClock } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { MemoryView } from '@berth/view';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { restoreSnapshot } from './restore.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';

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

/** Runs the services on the log for as long as the messages take. */
async function serve(log: Log, ...messages: unknown[]): Promise<Result[]> {
  const options = { log, view: new MemoryView() };
  const results: Result[] = [];
  await runTogether(context, [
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

test('a restored cell keeps its books and its remembered ids, and reuses no claim id that came after the backup', async () => {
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

test('a restore that was cut short is not served or backed up, and the next one replaces it', async () => {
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

  const follower = new Follower(log, context);
  const loading = runTogether(context, [
    (inner) => follower.follow(inner, 1000),
    (inner) => follower.load(inner),
  ]);
  await expect(loading).rejects.toThrow('run berth restore again');
  await expect(takeSnapshot(log, context.signal)).rejects.toThrow('has not finished');

  const second = await snapshotOf(host('second'));
  await restoreSnapshot(second, log, context);
  expect((await takeSnapshot(log, context.signal)).entities).toEqual(second.entities);
});

test('a state of many transactions arrives whole', async () => {
  const [log, spec] = [newLog(), 'x'.repeat(60_000)];
  const waiting = Array.from({ length: 80 }, (_, index) => ({ ...boot(`w${index}`), spec, wait: true }));
  const snapshot = await snapshotOf(...waiting);
  await restoreSnapshot(snapshot, log, context);
  const { entities } = await takeSnapshot(log, context.signal);
  expect(entities).toEqual(snapshot.entities.filter(({ type }) => type !== 'window'));
});
