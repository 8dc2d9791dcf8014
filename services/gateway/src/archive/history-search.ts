import { crc32 } from 'node:zlib';
import type { HistoryEvent, HistoryFilters, Page } from '@berth/api';
import type { Steps } from '@berth/base';
import { type HistoryLine, timeOfLineAt } from '@berth/state';
import { encodeCursor, invalidCursor, type Paging } from '../http/pagination.ts';
import type { Block } from './block-file.ts';
import type { Archive } from './topic-copy.ts';

/** An event may list a thousand instances, so a page also ends at this size. */
const MAX_PAGE_BYTES = 8 * 1024 * 1024;
const NEWLINE = 0x0a;
const SEEDS = { workload: 1, provider: 2, tenant: 3 };

type Names = Pick<HistoryFilters, 'workload' | 'provider' | 'tenant'>;

/** A block's summary is the set of the hashes of its names, alone and together with their tenant. */
export function summarizeHistory(lines: Buffer): Buffer {
  const hashes = new Set<number>();
  for (const text of lines.toString().trimEnd().split('\n')) {
    const event: HistoryLine = JSON.parse(text);
    const tenant = event.tenant === undefined ? 0 : crc32(event.tenant, SEEDS.tenant);
    const add = (hash: number): unknown => hashes.add(hash).add(withTenant(hash, tenant));
    hashes.add(tenant);
    if (event.workload !== undefined) add(crc32(event.workload, SEEDS.workload));
    for (const provider of providersIn(event)) add(crc32(provider, SEEDS.provider));
  }
  return bytesOf(hashes);
}

function hashesOf({ workload, provider, tenant }: Names): Buffer[] {
  const ofTenant = tenant === undefined ? 0 : crc32(tenant, SEEDS.tenant);
  const hashes = tenant === undefined ? [] : [ofTenant];
  if (workload !== undefined) hashes.push(withTenant(crc32(workload, SEEDS.workload), ofTenant));
  if (provider !== undefined) hashes.push(withTenant(crc32(provider, SEEDS.provider), ofTenant));
  return hashes.map((hash) => bytesOf([hash]));
}

/** CRC-32 is linear, so without the multiplication similar names would cancel out. */
function withTenant(hash: number, tenant: number): number {
  return (hash + Math.imul(tenant, 0x9e3779b1)) >>> 0;
}

function bytesOf(hashes: Iterable<number>): Buffer {
  return Buffer.from(Uint32Array.from(hashes).buffer);
}

function providersIn({ provider, places = [], providers = [] }: HistoryLine): string[] {
  const names = provider === undefined ? [...providers] : [provider, ...providers];
  for (const { host, from } of places) names.push(host, from ?? host);
  return names;
}

/**
 * One page of the events that match. A cursor is a time, and how many of the matches at that time are older than the
 * cursor. So it is valid on every gateway, stays so as events are added, and says nothing about those of others.
 */
export function* searchHistory({ blocks, since }: Archive, query: HistoryFilters & Paging): Steps<Page<HistoryEvent>> {
  const isNewestFirst = query.order === 'newest';
  const start = query.cursor === undefined ? undefined : parseCursor(query.cursor);
  let from = Math.max(since, query.from === undefined ? 0 : Date.parse(query.from));
  let to = query.to === undefined ? Number.POSITIVE_INFINITY : Date.parse(query.to);
  if (start && isNewestFirst) to = Math.min(to, start.time + 1);
  else if (start) from = Math.max(from, start.time);

  /** Turns a count of the matches at a time from the oldest on into one in the query's order, or back. */
  function* recount(time: number, count: number): Steps<number> {
    if (!isNewestFirst) return count;
    let total = 0;
    for (const block of blocks) total += (yield* matchesIn(block, query, time, time + 1)).length;
    return total - count;
  }

  const skipped = start ? yield* recount(start.time, start.older) : 0;
  const items: HistoryEvent[] = [];
  let [time, listed, bytes] = [Number.NaN, 0, 0];
  for (const block of isNewestFirst ? blocks.toReversed() : blocks) {
    const found = yield* matchesIn(block, query, from, to);
    for (const { event, length } of isNewestFirst ? found.reverse() : found) {
      if (items.length === query.limit || bytes >= MAX_PAGE_BYTES)
        return { items, next: encodeCursor(`${time} ${yield* recount(time, listed)}`) };
      [time, listed] = [event.time, event.time === time ? listed + 1 : 1];
      if (time === start?.time && listed <= skipped) continue;
      items.push({ ...event, time: new Date(time).toISOString() });
      bytes += length;
    }
  }
  return { items, next: null };
}

function parseCursor(text: string): { time: number; older: number } {
  const [, time, older] = /^(\d{1,15}) (\d{1,15})$/.exec(text) ?? [];
  if (time === undefined) throw invalidCursor();
  return { time: Number(time), older: Number(older) };
}

/** Oldest first, each with the length of its line. */
function* matchesIn(
  block: Block,
  names: Names,
  from: number,
  to: number,
): Steps<Array<{ event: HistoryLine; length: number }>> {
  if (block.to < from || block.from >= to) return [];
  yield;
  const hashes = hashesOf(names);
  const summary = hashes.length > 0 ? block.summary() : undefined;
  if (!hashes.every((hash) => summary?.includes(hash))) return [];
  return linesWithNames(block.lines(), names, from, to)
    .map((line) => ({ event: JSON.parse(line.toString()), length: line.length }))
    .filter(({ event }) => matches(event, names));
}

/** Searching the text is many times faster than parsing every line. */
function linesWithNames(lines: Buffer, { workload, provider, tenant }: Names, from: number, to: number): Buffer[] {
  const names = [workload, provider, tenant].flatMap((name) => (name ? Buffer.from(JSON.stringify(name)) : []));
  const [first = Buffer.from('{'), ...others] = names;
  const found: Buffer[] = [];
  for (let at = lines.indexOf(first); at >= 0; ) {
    const end = lines.indexOf(NEWLINE, at);
    const line = lines.subarray(lines.lastIndexOf(NEWLINE, at) + 1, end);
    const time = timeOfLineAt(line, 0);
    if (time >= from && time < to && others.every((name) => line.includes(name))) found.push(line);
    at = lines.indexOf(first, end);
  }
  return found;
}

function matches(event: HistoryLine, { workload, provider, tenant }: Names): boolean {
  return (
    (workload === undefined || event.workload === workload) &&
    (tenant === undefined || event.tenant === tenant) &&
    (provider === undefined || providersIn(event).includes(provider))
  );
}
