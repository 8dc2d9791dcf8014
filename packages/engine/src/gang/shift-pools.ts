import type { Host, Provider } from '@berth/fleet';
import { hostOffers, personalise } from '../offers.ts';
import type { Draft, Member } from './draft.ts';

/**
 * An instance may have filled the only pool that another host can reach, when it could have used another pool or
 * its own host. This finds such chains of shifts, as a matching finds augmenting paths.
 */
export function shiftPools(draft: Draft, count: number, hosts: readonly Host[]): void {
  const { inquiry } = draft;
  if (!draft.members.some(({ host, picks }) => picks.some(({ provider }) => provider.root !== host.root)))
    return;
  const visited = new Set<Provider>();
  const fitOneMore = (host: Host): boolean =>
    hostOffers(host, inquiry)
      .filter((offer) => personalise(offer, inquiry))
      .flatMap(({ route }) => route.pools)
      .some((pool) => shiftOneOff(draft, [pool], visited) && draft.addOn(host));
  for (const host of hosts) {
    while (draft.size < count && host.pools.some((pool) => !visited.has(pool)) && fitOneMore(host))
      visited.clear();
  }
}

/** Moves one instance's draw off the first pool of the path, and onto none of the others. */
function shiftOneOff(
  draft: Draft,
  path: readonly [Provider, ...Provider[]],
  visited: Set<Provider>,
): boolean {
  const [pool] = path;
  if (visited.has(pool)) return false;
  visited.add(pool);
  const users = draft.members.filter(({ picks }) => picks.some(({ provider }) => provider === pool));
  return [...new Map(users.map((member) => [member.host, member])).values()].some(
    (member) =>
      redraw(draft, member, path) ||
      member.host.pools.some(
        (other) => shiftOneOff(draft, [other, ...path], visited) && redraw(draft, member, path),
      ),
  );
}

function redraw(draft: Draft, member: Member, avoiding: readonly Provider[]): boolean {
  if (!draft.members.includes(member)) return false;
  draft.remove(member);
  if (draft.addOn(member.host, avoiding)) return true;
  draft.add(member);
  return false;
}
