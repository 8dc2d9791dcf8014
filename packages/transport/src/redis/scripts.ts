import type { ViewHead } from '../view/view.ts';

/** What a compare-and-set compares. */
export function versionOf({ generation, sequence }: ViewHead): string {
  return `${generation} ${sequence}`;
}

// Every script gets all of the cell's keys, with the head first (see keys.ts).
// Redis deletes empty hashes, so a missing key may be either an empty table or an evicted one. The head therefore
// records how many keys should exist. No script writes while that count is wrong, so only a reset can make it right
// again.
const PRELUDE = `
local function read_head()
  local json, version, keys = unpack(redis.call('HMGET', KEYS[1], 'json', 'version', 'keys'))
  if tonumber(keys) == redis.call('EXISTS', unpack(KEYS)) then return json, version end
  return false
end

local function write_head(json, version)
  redis.call('HSET', KEYS[1], 'json', json, 'version', version)
  redis.call('HSET', KEYS[1], 'keys', redis.call('EXISTS', unpack(KEYS)))
end
`;

// Reads the head. Returns nil if any key is missing.
const HEAD = 'return (read_head())';

// Empties the view and writes a new head. ARGV: channel, notice, head, its version.
// UNLINK frees the old tables in the background, however large they are. As the script's first write, it also
// lets the script run on a Redis that is out of memory.
const RESET = `
redis.call('UNLINK', unpack(KEYS))
write_head(ARGV[3], ARGV[4])
redis.call('PUBLISH', ARGV[1], ARGV[2])
`;

// Applies edits and writes the head, as a compare-and-set. ARGV: channel, notice, next head, its version, the expected
// version, then the edits. Each edit is a command, an index in KEYS, a count, and that many arguments in one string,
// each ended by NUL.
// Returns 0 and changes nothing unless the view is intact and at the expected head. Redis has no rollback, so the key
// count is invalid until the end: a script that fails midway leaves a missing view, not a wrong one.
const WRITE = `
if select(2, read_head()) ~= ARGV[5] then return 0 end
redis.call('HSET', KEYS[1], 'keys', -1)
for at = 6, #ARGV, 4 do
  local count = tonumber(ARGV[at + 2])
  local arguments = {struct.unpack(string.rep('s', count), ARGV[at + 3])}
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(arguments, 1, count))
end
write_head(ARGV[3], ARGV[4])
redis.call('PUBLISH', ARGV[1], ARGV[2])
return 1
`;

// Returns the head and the rows. ARGV: for each row, its table's index in KEYS and its key.
const GET = `
local reply = {(read_head())}
if not reply[1] then return reply end
for at = 1, #ARGV, 2 do reply[#reply + 1] = redis.call('HMGET', KEYS[tonumber(ARGV[at])], ARGV[at + 1])[1] end
return reply
`;

// Returns the head, and names in byte order. ARGV: the list's index in KEYS, the lower bound, the limit.
const LIST = `
local head = read_head()
return {head, head and redis.call('ZRANGEBYLEX', KEYS[tonumber(ARGV[1])], ARGV[2], '+', 'LIMIT', 0, ARGV[3])}
`;

// Returns the next cursor and a page of keys. ARGV: the table's index in KEYS, a cursor, the page size.
const SCAN = `
local page = redis.call('HSCAN', KEYS[tonumber(ARGV[1])], ARGV[2], 'COUNT', ARGV[3])
local keys = {}
for at = 1, #page[2], 2 do keys[#keys + 1] = page[2][at] end
return {page[1], keys}
`;

export const SCRIPTS = {
  viewHead: PRELUDE + HEAD,
  viewReset: PRELUDE + RESET,
  viewWrite: PRELUDE + WRITE,
  viewGet: PRELUDE + GET,
  viewList: PRELUDE + LIST,
  viewScan: SCAN,
} as const;

/** A ViewHead as JSON, or null if the view is missing. */
export type StoredHead = string | null;

export interface ScriptReplies {
  viewHead: StoredHead;
  viewReset: null;
  viewWrite: 0 | 1;
  viewGet: [head: StoredHead, ...rows: Array<string | null>];
  viewList: [head: StoredHead, names: string[]];
  viewScan: [cursor: string, keys: string[]];
}
