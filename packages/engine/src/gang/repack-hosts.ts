import type { Host, Pick } from '@berth/fleet';
import { routesOf } from '../routes.ts';
import { searchTogether } from '../search/search.ts';
import type { Draft } from './draft.ts';

/** The devices that were best for one instance may leave none for the next. Chooses them for all of a host's at once. */
export function repackHosts(draft: Draft, count: number): void {
  for (const host of new Set(draft.members.map((member) => member.host))) {
    const hasChoice = host.providers.length + host.pools.length > 1;
    while (hasChoice && draft.size < count && fitOneMore(draft, host));
  }
}

function fitOneMore(draft: Draft, host: Host): boolean {
  const { needs, fleet } = draft.inquiry;
  if (!fleet.constraints.every((constraint) => constraint.admits(host, needs, fleet))) return false;
  const before = draft.members.filter((member) => member.host === host);
  for (const member of before) draft.remove(member);
  const after = pickTogether(draft, host, before.length + 1)?.map((picks) => ({ host, picks }));
  for (const member of after ?? before) draft.add(member);
  return after !== undefined;
}

function pickTogether({ inquiry }: Draft, host: Host, copies: number): Pick[][] | undefined {
  const { needs, fleet, effort } = inquiry;
  const common = { needs, policy: fleet.policy };
  for (const { fromTree, fromPools, pools } of routesOf(host, needs).routes) {
    const inPools = searchTogether({ ...common, providers: pools, units: fromPools }, copies, effort);
    const inTree =
      inPools && searchTogether({ ...common, providers: host.providers, units: fromTree }, copies, effort);
    if (inTree) return inTree.map((picks, copy) => [...picks, ...(inPools[copy] ?? [])]);
  }
  return undefined;
}
