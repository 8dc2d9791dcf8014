import type { ViewHead } from '../view/view.ts';
import { rowsIndex } from './keys.ts';

/** Lua's `unpack` fails at about 8,000 values. This limit is even, so that key-value pairs are never split. */
export const MAX_ARGUMENTS = 2000;

/** `problem` is empty or null in a head that has none. */
export type StoredHead = [
  generation: string,
  ledger: string,
  sequence: string,
  offset: string,
  complete: string,
  problem: string | null,
];

export function encodeHead({ generation, ledger, sequence, offset, complete, problem = '' }: ViewHead): string[] {
  return [generation, ledger, String(sequence), String(offset), String(complete), problem];
}

export function decodeHead([generation, ledger, sequence, offset, complete, problem]: StoredHead): ViewHead {
  const head = {
    generation,
    ledger,
    sequence: Number(sequence),
    offset: Number(offset),
    complete: complete === 'true',
  };
  return problem ? { ...head, problem } : head;
}

// Every script starts with this prelude, and gets all of the cell's keys with the head first (see keys.ts).
// Redis deletes empty hashes, so a missing key may be either an empty table or an evicted one. The head therefore
// records how many keys should exist. No script writes while that count is wrong, so only a reset can make it right
// again.
const PRELUDE = `
local function read_head()
  local head = redis.call('HMGET', KEYS[1], 'generation', 'ledger', 'sequence', 'offset', 'complete', 'problem', 'keys')
  if tonumber(table.remove(head)) == redis.call('EXISTS', unpack(KEYS)) then return head end
end

local function write_head(generation, ledger, sequence, offset, complete, problem)
  redis.call('HSET', KEYS[1], 'generation', generation, 'ledger', ledger, 'sequence', sequence, 'offset', offset,
    'complete', complete, 'problem', problem)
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
  for from = first, #fields, ${MAX_ARGUMENTS} do
    local to = math.min(from + ${MAX_ARGUMENTS} - 1, #fields)
    for _, value in ipairs(redis.call('HMGET', hash, unpack(fields, from, to))) do values[#values + 1] = value end
  end
  return values
end

local function rows_of(index, fields, first)
  local usage = index == ${rowsIndex('providers')} and values_of(KEYS[${rowsIndex('usage')}], fields, first) or {}
  return {values_of(KEYS[index], fields, first), usage}
end
`;

// Reads the head. Returns nil if any key is missing.
const HEAD = 'return read_head()';

// Empties the view and writes a new head. ARGV: channel, notice, head.
// UNLINK frees the old tables in the background, however large they are. As the script's first write, it also
// lets the script run on a Redis that is out of memory.
const RESET = `
redis.call('UNLINK', unpack(KEYS))
write_head(unpack(ARGV, 3, 8))
redis.call('PUBLISH', ARGV[1], ARGV[2])
`;

// Applies edits and writes the head, as a compare-and-set. ARGV: channel, notice, next head, expected generation and
// sequence, then the edits. Each edit is a command, an index in KEYS, a count, and that many arguments.
// Returns 0 and changes nothing unless the view is intact and at the expected head. Redis has no rollback, so the key
// count is invalid until the end: a script that fails midway leaves a missing view, not a wrong one.
const WRITE = `
local head = read_head()
if not head or head[1] ~= ARGV[9] or head[3] ~= ARGV[10] then return 0 end
redis.call('HSET', KEYS[1], 'keys', -1)
local at = 11
while at <= #ARGV do
  local last = at + 2 + tonumber(ARGV[at + 2])
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
  at = last + 1
end
write_head(unpack(ARGV, 3, 8))
redis.call('PUBLISH', ARGV[1], ARGV[2])
return 1
`;

// Reads rows by key. ARGV: the table's index in KEYS, then the row keys.
// Like LIST and SCAN, it returns rows only from an intact and complete view, together with the head at that instant.
const GET = `
return reading(function() return rows_of(tonumber(ARGV[1]), ARGV, 2) end)
`;

// Lists a table's row keys in byte order, with their values. ARGV: the indexes in KEYS of the table and of its sorted
// set, the lower bound, the limit.
const LIST = `
return reading(function()
  local keys = redis.call('ZRANGEBYLEX', KEYS[tonumber(ARGV[2])], ARGV[3], '+', 'LIMIT', 0, ARGV[4])
  return {keys, rows_of(tonumber(ARGV[1]), keys, 1)}
end)
`;

// Returns the next cursor and a page of values. ARGV: the table's index in KEYS, a cursor, the page size.
// A row that exists throughout a scan appears in at least one page.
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

export type StoredRead<T> = [head?: StoredHead, rows?: T];

/** For the `providers` table, each row's `usage` row is returned too. */
export type StoredRows = [values: Array<string | null>, usage: Array<string | null>];

export interface ScriptReplies {
  viewHead: StoredHead | null;
  viewReset: null;
  viewWrite: 0 | 1;
  viewGet: StoredRead<StoredRows>;
  viewList: StoredRead<[keys: string[], rows: StoredRows]>;
  viewScan: StoredRead<[cursor: string, values: string[]]>;
}
