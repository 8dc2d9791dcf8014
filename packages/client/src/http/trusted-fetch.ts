import { LRUCache } from 'lru-cache';

/** Each has a pool of connections, which all clients with the same authorities share. */
const fetchByAuthorities = new LRUCache<string, Promise<typeof fetch>>({ max: 16, memoMethod: createFetch });

/** Returns a `fetch` that trusts only these certificate authorities, or else Node's own. */
export async function fetchTrusting(ca: string | undefined): Promise<typeof fetch> {
  return ca === undefined ? fetch : fetchByAuthorities.memo(ca);
}

/** Node's `fetch` takes no authorities. The library behind it does, and is slow to load, so only this loads it. */
async function createFetch(ca: string): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ connect: { ca } });
  return ((url: string, init: object) => undici.fetch(url, { ...init, dispatcher })) as unknown as typeof fetch;
}
