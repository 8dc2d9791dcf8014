import { rowsIndex } from './redis-keys.ts';
import type { Head } from './view.ts';

/** Lua's `unpack` fails at about 8,000 values, so no command is given more than this. Even, to keep pairs whole. */
export const MOST_ARGUMENTS = 2000;

export type StoredHead = [
  generation: string,
  ledger: string,
  sequence: string,
  offset: string,
  complete: string,
];

export function encodeHead({ generation, ledger, sequence, offset, complete }: Head): StoredHead {
  return [generation, ledger, String(sequence), String(offset), String(complete)];
}

export function decodeHead([generation, ledger, sequence, offset, complete]: StoredHead): Head {
  return {
    generation,
    ledger,
    sequence: Number(sequence),
    offset: Number(offset),
    complete: complete === 'true',
  };
}

// Every script is given all of the cell's keys, the head first (see redis-keys.ts), and starts with this.
// Redis keeps no empty hash, so an absent key alone can't tell an empty table from an evicted one. The head
// therefore counts the keys that should exist. No script writes while the count is off, so it can't come right
// again except by a reset.
const PRELUDE = `
local function read_head()
  local head = redis.call('HMGET', KEYS[1], 'generation', 'ledger', 'sequence', 'offset', 'complete', 'keys')
  if tonumber(table.remove(head)) == redis.call('EXISTS', unpack(KEYS)) then return head end
end

local function write_head(generation, ledger, sequence, offset, complete)
  redis.call('HSET', KEYS[1],
    'generation', generation, 'ledger', ledger, 'sequence', sequence, 'offset', offset, 'complete', complete)
  redis.call('HSET', KEYS[1], 'keys', redis.call('EXISTS', unpack(KEYS)))
end

local function reading(read_rows)
  local head = read_head()
  if not head then return {} end
  if head[5] ~= 'true' then return {head} end
  return {head, read_rows()}
end

local function values_of(hash, fields, first)
  local values = {}
  for from = first, #fields, ${MOST_ARGUMENTS} do
    local to = math.min(from + ${MOST_ARGUMENTS} - 1, #fields)
    for _, value in ipairs(redis.call('HMGET', hash, unpack(fields, from, to))) do values[#values + 1] = value end
  end
  return values
end

local function rows_of(index, fields, first)
  local usage = index == ${rowsIndex('providers')} and values_of(KEYS[${rowsIndex('usage')}], fields, first) or {}
  return {values_of(KEYS[index], fields, first), usage}
end
`;

// Reads the head. Gives nil unless every key that should exist does.
const HEAD = 'return read_head()';

// Replaces every key. ARGV: channel, notice, head.
// Leaves an empty view with that head. UNLINK frees the old tables in the background, whatever their size.
const RESET = `
redis.call('UNLINK', unpack(KEYS))
write_head(unpack(ARGV, 3, 7))
redis.call('PUBLISH', ARGV[1], ARGV[2])
`;

// Writes the head and the keys that the edits name. ARGV: channel, notice, next head, expected generation and
// sequence, then edits, each a command, an index in KEYS, a count and that many arguments.
// Gives 0 and changes nothing unless the view is whole and as expected. Redis rolls nothing back, so the count of
// keys is spoiled until the end: a script that fails midway leaves a missing view, not a wrong one.
const WRITE = `
local head = read_head()
if not head or head[1] ~= ARGV[8] or head[3] ~= ARGV[9] then return 0 end
redis.call('HSET', KEYS[1], 'keys', -1)
local at = 10
while at <= #ARGV do
  local last = at + 2 + tonumber(ARGV[at + 2])
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
  at = last + 1
end
write_head(unpack(ARGV, 3, 7))
redis.call('PUBLISH', ARGV[1], ARGV[2])
return 1
`;

// Reads the head and one table. ARGV: the table's index in KEYS, then row keys.
// Like the two below, it gives rows only from a whole and complete view, with the head of the same instant.
const GET = `
return reading(function() return rows_of(tonumber(ARGV[1]), ARGV, 2) end)
`;

// Reads the head, one table and its order. ARGV: their indexes in KEYS, the lower bound, the limit.
// Gives row keys in byte order, and their values.
const LIST = `
return reading(function()
  local keys = redis.call('ZRANGEBYLEX', KEYS[tonumber(ARGV[2])], ARGV[3], '+', 'LIMIT', 0, ARGV[4])
  return {keys, rows_of(tonumber(ARGV[1]), keys, 1)}
end)
`;

// Reads the head and one table. ARGV: the table's index in KEYS, a cursor, the size of a page.
// Gives the next cursor and a page of values. A row that exists throughout a scan is in one of its pages.
const SCAN = `
return reading(function()
  local page = redis.call('HSCAN', KEYS[tonumber(ARGV[1])], ARGV[2], 'COUNT', ARGV[3])
  local values = {}
  for at = 2, #page[2], 2 do values[at / 2] = page[2][at] end
  return {page[1], values}
end)
`;

export const SCRIPTS = {
  viewHead: PRELUDE + HEAD,
  viewReset: PRELUDE + RESET,
  viewWrite: PRELUDE + WRITE,
  viewGet: PRELUDE + GET,
  viewList: PRELUDE + LIST,
  viewScan: PRELUDE + SCAN,
} as const;

export type StoredReading<T> = [head?: StoredHead, rows?: T];

/** For providers, each row's usage comes along. */
export type StoredRows = [values: Array<string | null>, usage: Array<string | null>];

export interface Replies {
  viewHead: StoredHead | null;
  viewReset: null;
  viewWrite: 0 | 1;
  viewGet: StoredReading<StoredRows>;
  viewList: StoredReading<[keys: string[], rows: StoredRows]>;
  viewScan: StoredReading<[cursor: string, values: string[]]>;
}
