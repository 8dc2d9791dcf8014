import { type Clock, systemClock } from '@berth/base';
import { describe, expect, it } from 'vitest';
import { CONTRACT_PARTITIONS, describeLogContract } from '../testing/log-contract.fixture.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from '../testing/records.fixture.ts';
import { MemoryLog } from './memory-log.ts';

const MEGABYTE = 'x'.repeat(1024 * 1024);

describe('the in-process log', () => {
  describeLogContract(() => new MemoryLog({ clock: systemClock, partitions: CONTRACT_PARTITIONS }));
});

it('does all its work in microtasks, and waits only on its clock', async () => {
  const timers: Array<() => void> = [];
  const clock: Clock = {
    now: () => 0,
    during: (work) => work,
    after(_delayMs, callback) {
      timers.push(callback);
      return () => timers.splice(timers.indexOf(callback), 1);
    },
  };
  const log = new MemoryLog({ clock });
  const work = async (): Promise<string> => {
    await log.joinGroup('writers', 'claims').lease(NEVER_ABORTED);
    const woken = log.reader().poll([at('ledger')], 1000, NEVER_ABORTED);
    await (await log.writer()).commit([record('ledger', 'a')]);
    await woken;
    const timedOut = log.reader().poll([at('claims')], 1000, NEVER_ABORTED);
    timers[0]?.();
    await timedOut;
    return 'microtasks';
  };
  const nextTurn = new Promise((resolve) => setImmediate(resolve, 'a later turn'));
  expect(await Promise.race([work(), nextTurn])).toBe('microtasks');
  expect(timers).toEqual([]);
});

describe('a topic with retention', () => {
  async function flood(log: MemoryLog, megabytes: number): Promise<void> {
    for (let count = 0; count < megabytes; count++) await log.append([record('reports', MEGABYTE, null)]);
  }

  it('keeps only its newest 32 MB, and reports how much a reader missed', async () => {
    const log = new MemoryLog({ clock: systemClock });
    await flood(log, 50);
    const [slice] = await log.reader().poll([at('reports', 4)], 0, NEVER_ABORTED);
    expect(slice).toMatchObject({ expired: 15, records: [{ offset: 19 }], next: 20, caughtUp: false });
  });

  it('keeps what a reader has yet to read, until that reader closes', async () => {
    const log = new MemoryLog({ clock: systemClock });
    const slow = log.reader();
    await slow.poll([at('reports')], 0, NEVER_ABORTED);
    await flood(log, 50);
    expect(await slow.poll([at('reports')], 0, NEVER_ABORTED)).toMatchObject([{ expired: 0, next: 1 }]);
    await slow.close();
    await flood(log, 1);
    expect(await log.reader().poll([at('reports')], 0, NEVER_ABORTED)).toMatchObject([{ expired: 20 }]);
  });
});

describe('the ledger', () => {
  const CHANGES = 40_000;

  async function churn(log: MemoryLog): Promise<void> {
    await log.append([record('ledger', 'old', 'kept'), record('ledger', 'old', 'deleted')]);
    await log.append([record('ledger', 'new', 'kept'), record('ledger', null, 'deleted')]);
    for (let round = 0; round < CHANGES / 100; round++) {
      await log.append(Array.from({ length: 100 }, (_, key) => record('ledger', `${round}`, `busy ${key}`)));
    }
  }

  it('is compacted to the latest value of each undeleted key, except for its newest records', async () => {
    const log = new MemoryLog({ clock: systemClock });
    await churn(log);
    const records = await readToEnd(log, at('ledger'));
    expect(records.length).toBeLessThan(11_000);
    expect(records[0]).toEqual({ offset: 2, key: Buffer.from('kept'), value: Buffer.from('new') });
    expect(records.filter(({ key }) => String(key) === 'deleted')).toEqual([]);
    expect(records.at(-5000)?.offset).toBe(CHANGES + 4 - 5000);
  });

  it("is not compacted from an open reader's cursor on", async () => {
    const log = new MemoryLog({ clock: systemClock });
    await log.reader().poll([at('ledger')], 0, NEVER_ABORTED);
    await churn(log);
    const records = await readToEnd(log, at('ledger'));
    expect(records).toHaveLength(CHANGES + 4);
    expect(values(records.slice(0, 4))).toEqual(['old', 'old', 'new', null]);
  });
});
