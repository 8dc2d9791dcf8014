import { RECORD_BYTES } from '@berth/api';
import { FatalError } from '@berth/base';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import type { ConsumerMembership, Lease, Log } from '../log/log.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from './records.fixture.ts';

export const CONTRACT_PARTITIONS = 4;
const FOREVER_MS = 600_000;
const WAIT_OPTIONS = { timeout: 30_000 };

/** The tests that every `Log` must pass. `create` returns an empty log with CONTRACT_PARTITIONS partitions. */
export function describeLogContract(create: () => Log | Promise<Log>): void {
  let log: Log;

  beforeEach(async () => {
    log = await create();
    await log.connect();
  });
  afterEach(() => log.close());

  describe('appending', () => {
    it('starts empty, and counts what is appended', async () => {
      expect(await log.endOffsets('requests')).toEqual([0, 0, 0, 0]);
      expect(await log.append([])).toEqual([]);
      const positions = await log.append([record('claims', 'a'), record('reports', 'b'), record('claims', 'c')]);
      expect(positions).toEqual([at('claims', 0), at('reports', 0), at('claims', 1)]);
      expect(await log.endOffsets('claims')).toEqual([2]);
    });

    it('keeps bytes, empty values, tombstones and missing keys as they were given', async () => {
      const bytes = Buffer.from([0, 255, 128]);
      await log.append([{ topic: 'claims', key: bytes, value: bytes }, record('claims', '', null)]);
      await log.append([record('claims', null, 'größe')]);
      expect(await readToEnd(log, at('claims'))).toEqual([
        { offset: 0, key: bytes, value: bytes },
        { offset: 1, key: null, value: Buffer.alloc(0) },
        { offset: 2, key: Buffer.from('größe'), value: null },
      ]);
    });

    it('returns the true position of every record in large concurrent appends, and keeps each key in order', async () => {
      const calls = [4000, 1, 30, 1, 700].map((length, call) =>
        Array.from({ length }, (_, index) => record('requests', `${call}/${index}`, `key ${index % 50}`)),
      );
      const positions = (await Promise.all(calls.map((records) => log.append(records)))).flat();
      const partitions = await Promise.all([0, 1, 2, 3].map((index) => readToEnd(log, at('requests', 0, index))));
      const sent = calls.flat();
      const found = positions.map(({ partition, offset }) => String(partitions[partition]?.[offset]?.value));
      expect(found).toEqual(sent.map(({ value }) => value));
      expect(partitions.every(({ length }) => length > 0)).toBe(true);
      const ofOneKey = positions.filter((_, index) => sent[index]?.key === 'key 0');
      expect(new Set(ofOneKey.map(({ partition }) => partition)).size).toBe(1);
      expect(ofOneKey).toEqual(ofOneKey.toSorted((one, other) => one.offset - other.offset));
    });

    it('keeps working after a record is refused', async () => {
      await expect(log.append([record('ledger', 'keyless', null)])).rejects.toThrow();
      expect(await log.append([record('ledger', 'keyed')])).toEqual([at('ledger', 0)]);
    });
  });

  describe('reading', () => {
    it('starts at the cursor, even in the middle of an append', async () => {
      await log.append(['a', 'b', 'c'].map((value) => record('claims', value)));
      const [slice] = await log.reader().poll([at('claims', 1)], 0, NEVER_ABORTED);
      expect(slice).toMatchObject({ topic: 'claims', partition: 0, next: 3, caughtUp: true, expired: 0 });
      expect(values(slice?.records ?? [])).toEqual(['b', 'c']);
    });

    it('says that it is caught up when the wait ends with nothing new', async () => {
      expect(await log.reader().poll([at('reports')], 20, NEVER_ABORTED)).toEqual([
        { topic: 'reports', partition: 0, records: [], next: 0, caughtUp: true, expired: 0 },
      ]);
    });

    it('returns as soon as any cursor has records, and blocks no other call while it waits', async () => {
      const waiting = log.reader().poll([at('reports'), at('commands')], FOREVER_MS, NEVER_ABORTED);
      await log.append([record('claims', 'elsewhere')]);
      expect(values(await readToEnd(log, at('claims')))).toEqual(['elsewhere']);
      await log.append([record('commands', 'wake')]);
      expect(values((await waiting).flatMap(({ records }) => records))).toEqual(['wake']);
    });

    it('rejects an aborted poll, and then serves other cursors', async () => {
      await log.append([record('claims', 'a')]);
      const reader = log.reader();
      const controller = new AbortController();
      const waiting = reader.poll([at('claims', 1)], FOREVER_MS, controller.signal);
      await log.endOffsets('claims');
      controller.abort(new Error('enough'));
      await expect(waiting).rejects.toThrow('enough');
      const [slice] = await reader.poll([at('claims', 0)], FOREVER_MS, NEVER_ABORTED);
      expect(values(slice?.records ?? [])).toEqual(['a']);
    });

    it('reads about a megabyte at a time, but always a whole record', async () => {
      const sizes = [RECORD_BYTES, ...Array(8).fill(400_000)];
      await log.append(sizes.map((size) => record('claims', 'x'.repeat(size), null)));
      const [slice] = await log.reader().poll([at('claims', 1)], FOREVER_MS, NEVER_ABORTED);
      expect(slice?.caughtUp).toBe(false);
      expect(slice?.records.length).toBeLessThanOrEqual(3);
      expect((await readToEnd(log, at('claims'))).map(({ value }) => value?.length)).toEqual(sizes);
    });

    it('refuses a cursor past the end as fatal', async () => {
      await expect(log.reader().poll([at('claims', 5)], 0, NEVER_ABORTED)).rejects.toThrow(FatalError);
    });
  });

  describe('committing', () => {
    it("appends to several topics in order, and returns the last record's position", async () => {
      const writer = await log.writer();
      const many = Array.from({ length: 3500 }, (_, index) => record('ledger', `entity ${index}`));
      await writer.commit([record('dead-letters', 'bad'), ...many]);
      const last = await writer.commit([record('results', 'answer'), record('ledger', 'commit')]);
      const ledger = await readToEnd(log, at('ledger'));
      expect(values(ledger)).toEqual([...many.map(({ value }) => value), 'commit']);
      expect(last).toEqual(at('ledger', ledger.at(-1)?.offset));
      expect(values(await readToEnd(log, at('dead-letters')))).toEqual(['bad']);
    });

    it('shows nothing of a failed commit, and refuses further commits from its writer', async () => {
      const writer = await log.writer();
      const failing = writer.commit([record('dead-letters', 'lost'), record('ledger', 'keyless', null)]);
      await expect(failing).rejects.toThrow();
      await expect(writer.commit([record('dead-letters', 'late')])).rejects.toThrow();
      await (await log.writer()).commit([record('dead-letters', 'kept')]);
      expect(values(await readToEnd(log, at('dead-letters')))).toEqual(['kept']);
    });

    it('fences an earlier writer before the new one has written anything', async () => {
      const earlier = await log.writer();
      await earlier.commit([record('ledger', 'first')]);
      const later = await log.writer();
      await expect(earlier.commit([record('ledger', 'zombie')])).rejects.toThrow();
      await earlier.close();
      await later.commit([record('ledger', 'second')]);
      expect(values(await readToEnd(log, at('ledger')))).toEqual(['first', 'second']);
    });
  });

  describe('a consumer group', () => {
    const held = async (member: ConsumerMembership): Promise<Lease['partitions']> =>
      (await member.lease(NEVER_ABORTED)).partitions;

    it('shares partitions evenly, and reassigns them when a member leaves', async () => {
      const first = log.joinGroup('schedulers', 'requests');
      const whole = await first.lease(NEVER_ABORTED);
      expect(whole.partitions).toEqual([0, 1, 2, 3]);
      const second = log.joinGroup('schedulers', 'requests');
      const half = await second.lease(NEVER_ABORTED);
      expect([await held(first), half.partitions]).toEqual([
        [0, 1],
        [2, 3],
      ]);
      expect(whole.lost.aborted).toBe(true);
      await second.leave();
      expect(half.lost.aborted).toBe(true);
      await expect.poll(() => held(first), WAIT_OPTIONS).toEqual([0, 1, 2, 3]);
    });

    it('has a size, which anyone can ask for', async () => {
      expect(await log.groupSize('schedulers')).toBe(0);
      const member = log.joinGroup('schedulers', 'requests');
      await held(member);
      expect(await log.groupSize('schedulers')).toBe(1);
      await member.leave();
      expect(await log.groupSize('schedulers')).toBe(0);
    });

    it("doesn't disturb a member whose partitions stay as they were", async () => {
      const members = [log.joinGroup('schedulers', 'requests'), log.joinGroup('schedulers', 'requests')];
      await expect.poll(async () => (await Promise.all(members.map(held))).flat().length, WAIT_OPTIONS).toBe(4);
      const leases = await Promise.all(members.map((member) => member.lease(NEVER_ABORTED)));
      expect(await held(log.joinGroup('schedulers', 'requests'))).toHaveLength(1);
      await Promise.all(members.map(held));
      expect(leases.filter(({ lost }) => lost.aborted)).toHaveLength(1);
    });

    it('keeps a standby waiting until the holder of the only partition leaves', async () => {
      const holder = log.joinGroup('writers', 'claims');
      const { lost } = await holder.lease(NEVER_ABORTED);
      const standby = log.joinGroup('writers', 'claims');
      const takeover = standby.lease(NEVER_ABORTED).then(({ partitions }) => ({ partitions, afterLoss: lost.aborted }));
      expect(await held(log.joinGroup('others', 'claims'))).toEqual([0]);
      expect(await held(holder)).toEqual([0]);
      await holder.leave();
      expect(await takeover).toEqual({ partitions: [0], afterLoss: true });
    });
  });

  it('ends its polls, leases and writers when it closes', async () => {
    const writer = await log.writer();
    const { lost } = await log.joinGroup('writers', 'claims').lease(NEVER_ABORTED);
    const waits = Promise.allSettled([
      log.reader().poll([at('claims')], FOREVER_MS, NEVER_ABORTED),
      log.joinGroup('writers', 'claims').lease(NEVER_ABORTED),
    ]);
    await log.close();
    expect((await waits).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    expect(lost.aborted).toBe(true);
    await expect(writer.commit([record('ledger', 'late')])).rejects.toThrow();
    await expect(log.append([record('claims', 'late')])).rejects.toThrow();
  });
}
