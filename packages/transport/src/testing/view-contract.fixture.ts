import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  type RowId,
  VIEW_LISTS,
  VIEW_TABLES,
  type View,
  type ViewHead,
  type ViewList,
  type ViewRow,
  type ViewTable,
  ViewUnavailable,
} from '../view/view.ts';

export const TABLES = [...VIEW_TABLES, ...VIEW_LISTS];
export const WAIT_OPTIONS = { timeout: 20_000, interval: 10 };

const AWKWARD_KEYS = ['__proto__', 'größe', 'a/b', '🚢', '～', '', ' ', '-', '+', '(a', '{x}', 'a\tb', 'a\r\n', 'Z'];

type Notice = readonly string[] | undefined;

export function headAt(sequence: number, overrides: Partial<ViewHead> = {}): ViewHead {
  return {
    generation: 'first',
    ledger: 'ledger-1',
    sequence,
    time: 1000,
    offset: sequence * 10,
    complete: true,
    ...overrides,
  };
}

export function row(table: ViewRow['table'], key: string, value: string | null = `value of ${key}`): ViewRow {
  return { table, key, value };
}

function ids(table: ViewTable, keys: readonly string[]): RowId[] {
  return keys.map((key) => [table, key]);
}

/** Writes the rows as the next commit. */
export async function commit(view: View, rows: readonly ViewRow[]): Promise<void> {
  const head = (await view.head()) as ViewHead;
  expect(await view.write(head, { ...head, sequence: head.sequence + 1 }, rows)).toBe(true);
}

/** Records change notices from now on. Resolves once the watch is known to be active. */
export async function recordNotices(view: View): Promise<{ notices: Notice[]; end: () => void }> {
  const notices: Notice[] = [];
  const end = view.watch((hosts) => notices.push(hosts));
  onTestFinished(end);
  await vi.waitFor(async () => {
    await commit(view, []);
    expect(notices).not.toEqual([]);
  }, WAIT_OPTIONS);
  await commit(view, [row('usage', 'marker', null)]);
  await vi.waitFor(() => expect(notices.at(-1)).toEqual(['marker']), WAIT_OPTIONS);
  notices.length = 0;
  return { notices, end };
}

export async function expectReadsToFail(view: View, message: RegExp): Promise<void> {
  const reads = [view.get(ids('providers', ['a'])), view.list('providers:order', undefined, 1)];
  const errors = await Promise.all(reads.map((read) => read.catch((error: unknown) => error)));
  for (const error of errors) {
    expect(error).toBeInstanceOf(ViewUnavailable);
    expect((error as Error).message).toMatch(message);
  }
}

async function listKeys(view: View, table: ViewList, pageSize: number): Promise<string[]> {
  const keys: string[] = [];
  for (;;) {
    const { rows } = await view.list(table, keys.at(-1), pageSize);
    expect(rows.length).toBeLessThanOrEqual(pageSize);
    if (rows.length === 0) return keys;
    keys.push(...rows);
  }
}

function inByteOrder(keys: readonly string[]): string[] {
  return keys.toSorted((left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right)));
}

/** The tests that every `View` must pass. `open` returns a view that was never written to. */
export function describeViewContract(open: () => View): void {
  let view: View;

  beforeEach(() => {
    view = open();
    return () => view.close();
  });

  describe('a view that was never built', () => {
    it('has no head and refuses writes', async () => {
      expect(await view.write(headAt(0), headAt(1), [row('providers', 'a')])).toBe(false);
      expect(await view.head()).toBeUndefined();
    });

    it('fails reads as missing', () => expectReadsToFail(view, /missing/));
  });

  describe('a view that is being built', () => {
    const building = headAt(7, { complete: false });
    beforeEach(() => view.reset(building));

    it('shows its head but fails reads', async () => {
      expect(await view.head()).toEqual(building);
      await expectReadsToFail(view, /being built/);
    });

    it('accepts several writes at one sequence, and serves them once complete', async () => {
      await view.write(building, building, [row('providers:order', 'a')]);
      await view.write(building, headAt(7), [row('providers:order', 'b')]);
      expect(await listKeys(view, 'providers:order', 10)).toEqual(['a', 'b']);
    });
  });

  describe('a complete view', () => {
    beforeEach(() => view.reset(headAt(0)));

    it('reads as empty, with its head, before any row is written', async () => {
      expect(await view.get(ids('providers', []))).toEqual({ head: headAt(0), rows: [] });
      expect(await view.list('workloads:order', undefined, 5)).toEqual({ head: headAt(0), rows: [] });
    });

    it('returns values in the order asked, undefined for absent keys, and the head that they were written with', async () => {
      await view.write(headAt(0), headAt(1), [row('providers', 'a', '1'), row('providers', 'b', '')]);
      const reading = await view.get(ids('providers', ['b', 'absent', 'a', 'absent']));
      expect(reading).toEqual({ head: headAt(1), rows: ['', undefined, '1', undefined] });
    });

    it('gives each of many concurrent reads its own rows', async () => {
      const keys = Array.from({ length: 1200 }, (_, index) => `key-${index}`);
      await commit(
        view,
        keys.map((key) => row('usage', key, key)),
      );
      const reads = await Promise.all(keys.map((key) => view.get(ids('usage', ['absent', key]))));
      expect(reads.map(({ rows }) => rows)).toEqual(keys.map((key) => [undefined, key]));
    });

    it('keeps its tables separate', async () => {
      await commit(
        view,
        TABLES.map((table) => row(table, 'a', table)),
      );
      expect((await view.get(VIEW_TABLES.map((table) => [table, 'a']))).rows).toEqual(VIEW_TABLES);
      await commit(view, [row('providers:order', 'a', null)]);
      expect((await view.list('workloads:order', undefined, 5)).rows).toEqual(['a']);
    });

    it('keeps large and negative positions exactly', async () => {
      const far = headAt(Number.MAX_SAFE_INTEGER, { offset: -1 });
      await view.write(headAt(0), far, []);
      expect(await view.head()).toEqual(far);
      expect(await view.write(headAt(Number.MAX_SAFE_INTEGER - 1), headAt(1), [])).toBe(false);
    });

    it.each([
      ['sequence', headAt(1)],
      ['generation', headAt(0, { generation: 'other' })],
    ])('refuses a write onto another %s and changes nothing', async (_field, onto) => {
      expect(await view.write(onto, headAt(2), [row('providers', 'a')])).toBe(false);
      expect(await view.get(ids('providers', ['a']))).toEqual({ head: headAt(0), rows: [undefined] });
    });

    it('ignores a duplicate of an old write', async () => {
      const first = (): Promise<boolean> => view.write(headAt(0), headAt(1), [row('providers', 'a', 'old')]);
      await first();
      await view.write(headAt(1), headAt(2), [row('providers', 'a', 'new')]);
      expect(await first()).toBe(false);
      expect(await view.get(ids('providers', ['a']))).toEqual({ head: headAt(2), rows: ['new'] });
    });

    it('lets exactly one of two racing writes through', async () => {
      const writes = ['a', 'b'].map((key) => view.write(headAt(0), headAt(1), [row('providers:order', key)]));
      expect((await Promise.all(writes)).sort()).toEqual([false, true]);
      expect(await listKeys(view, 'providers:order', 10)).toHaveLength(1);
    });

    it('keeps the last of the rows that one write has for a key', async () => {
      const removed = [row('workloads', 'a', '1'), row('workloads', 'a', null)];
      const restored = [row('workloads', 'b', null), row('workloads', 'b', '1'), row('workloads', 'b', '2')];
      await commit(view, [...removed, ...restored]);
      expect((await view.get(ids('workloads', ['a', 'b']))).rows).toEqual([undefined, '2']);
    });

    it('stays readable when its last rows are removed', async () => {
      await commit(
        view,
        TABLES.map((table) => row(table, 'a')),
      );
      await commit(
        view,
        TABLES.map((table) => row(table, 'a', null)),
      );
      for (const table of VIEW_TABLES) expect((await view.get(ids(table, ['a']))).rows).toEqual([undefined]);
      expect(await listKeys(view, 'providers:order', 10)).toEqual([]);
    });

    it('drops every row at a reset', async () => {
      const second = headAt(0, { generation: 'second' });
      await commit(
        view,
        TABLES.map((table) => row(table, 'a')),
      );
      expect(await listKeys(view, 'providers:order', 10)).toEqual(['a']);
      await view.reset(second);
      for (const table of VIEW_TABLES)
        expect(await view.get(ids(table, ['a']))).toEqual({ head: second, rows: [undefined] });
      expect(await listKeys(view, 'providers:order', 10)).toEqual([]);
    });

    it('accepts any text as a key, and lists keys in the order of their UTF-8 bytes', async () => {
      await commit(
        view,
        AWKWARD_KEYS.flatMap((key) => [row('providers', key, key), row('providers:order', key)]),
      );
      expect((await view.get(ids('providers', AWKWARD_KEYS))).rows).toEqual(AWKWARD_KEYS);
      expect(await listKeys(view, 'providers:order', 1)).toEqual(inByteOrder(AWKWARD_KEYS));
    });

    it('continues a listing from a key that has since been removed, and shows rows added between pages', async () => {
      await commit(
        view,
        ['b', 'd', 'f'].map((key) => row('providers:order', key)),
      );
      expect((await view.list('providers:order', undefined, 1)).rows).toEqual(['b']);
      await commit(view, [row('providers:order', 'b', null), row('providers:order', 'c'), row('providers:order', 'd')]);
      expect((await view.list('providers:order', 'b', 2)).rows).toEqual(['c', 'd']);
    });

    it('writes, reads and removes tens of thousands of rows at once', async () => {
      const keys = Array.from({ length: 20_001 }, (_, index) => `key-${index}`);
      expect(await listKeys(view, 'workloads:order', 10)).toEqual([]);
      await commit(
        view,
        keys.flatMap((key) => [row('workloads', key, key), row('workloads:order', key)]),
      );
      expect((await view.get(ids('workloads', keys))).rows).toEqual(keys);
      expect(await listKeys(view, 'workloads:order', 15_000)).toEqual(keys.toSorted());
      const scanned = new Set<string>();
      for await (const page of view.scan('workloads')) for (const key of page) scanned.add(key);
      expect([...scanned].sort()).toEqual(keys.toSorted());
      await commit(
        view,
        keys.slice(1).map((key) => row('workloads:order', key, null)),
      );
      expect(await listKeys(view, 'workloads:order', 10)).toEqual(['key-0']);
    });

    it('notifies watchers of each accepted write, with its hosts, and of a reset', async () => {
      const { notices } = await recordNotices(view);
      await commit(view, [row('usage', 'größe'), row('usage', 'b', null), row('providers', 'c')]);
      await view.write(headAt(-5), headAt(1), [row('usage', 'refused')]);
      await commit(view, [row('providers', 'c')]);
      await view.reset(headAt(0, { generation: 'second' }));
      await vi.waitFor(() => expect(notices).toEqual([['größe', 'b'], [], undefined]), WAIT_OPTIONS);
    });

    it('ends one watch without ending another', async () => {
      const ended = await recordNotices(view);
      const kept = await recordNotices(view);
      ended.end();
      await commit(view, [row('usage', 'a')]);
      await vi.waitFor(() => expect(kept.notices).toEqual([['a']]), WAIT_OPTIONS);
      expect(ended.notices).not.toContainEqual(['a']);
    });

    it('can be watched again after the last watch ended', async () => {
      (await recordNotices(view)).end();
      const { notices } = await recordNotices(view);
      await commit(view, [row('usage', 'a')]);
      await vi.waitFor(() => expect(notices).toEqual([['a']]), WAIT_OPTIONS);
    });
  });
}
