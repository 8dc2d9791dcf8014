// The same random fleets and queries in Placement and in Berth's Placement API, over HTTP.
import { canonicalJson } from '@berth/api';
import { expect, it } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { type Answer, bruteForce, nodesOf, textsOf } from '../openstack/candidates-oracle.fixture.ts';
import {
  paramsOf,
  type Query,
  randomQuery,
  randomTrees,
  type UsedProvider,
} from '../openstack/candidates-random.fixture.ts';
import { OWNER, startPlacementApi } from '../openstack/placement-api.fixture.ts';
import { type Ask, askingAround, BUGS } from './candidates-bugs.ts';
import { createFleet, isPool, uuidOf } from './fleet.ts';
import { connect, type PlacementServer, withPlacement } from './placement-server.ts';
import { SEED } from './seed.ts';

const FLEETS = Number(process.env.CANDIDATE_FLEETS ?? 12);
const QUERIES_PER_FLEET = 100;
const [AGREED, SEVERAL, DISAGREED] = ['agreed', 'several of these', 'disagreed'];
const CRASHED = 'Placement answers 500 for a sharing child; agreed with brute force';

class ServerError extends Error {}

async function load(server: PlacementServer, trees: readonly UsedProvider[]): Promise<Ask> {
  await createFleet(server, trees);
  for (const { name, used = {} } of nodesOf(trees)) {
    if (Object.keys(used).length === 0) continue;
    const allocations = { [uuidOf(name)]: { resources: used } };
    await server.call('PUT', `/allocations/${uuidOf(`on ${name}`)}`, {
      allocations,
      ...OWNER,
      consumer_generation: null,
    });
  }
  return async (query, limit) => {
    const headers = { 'x-auth-token': server.token, 'openstack-api-version': `placement 1.${query.version}` };
    const url = `${server.url}/allocation_candidates?${paramsOf(query)}${limit ? `&limit=${limit}` : ''}`;
    const response = await fetch(url, { headers });
    if (response.ok) return (await response.json()) as Answer;
    throw new (response.status === 500 ? ServerError : Error)(`${url}: ${await response.text()}`);
  };
}

function comparable({ allocation_requests, provider_summaries }: Answer, { version }: Query): string {
  for (const { traits } of Object.values(provider_summaries)) traits?.sort();
  return canonicalJson([textsOf(allocation_requests, version), provider_summaries]);
}

async function outcomeOf(query: Query, ours: Answer, theirs: Ask, trees: readonly UsedProvider[]): Promise<string> {
  const agreesWith = async (ask: Ask): Promise<boolean> =>
    comparable(await ask(query), query) === comparable(ours, query);
  try {
    if (await agreesWith(theirs)) return AGREED;
    for (const bug of BUGS) if (await agreesWith(askingAround([bug], theirs, trees))) return bug.name;
    return (await agreesWith(askingAround(BUGS, theirs, trees))) ? SEVERAL : DISAGREED;
  } catch (error) {
    const hasSharingChild = nodesOf(trees).some((node) => node.path.length > 1 && isPool(node));
    if (!(error instanceof ServerError && hasSharingChild)) throw error;
    const [found, expected] = [ours.allocation_requests, bruteForce(trees, query)].map((all) =>
      textsOf(all, query.version).join(),
    );
    return found === expected ? CRASHED : DISAGREED;
  }
}

it("has Placement's candidates and summaries, but for Placement's known bugs", async () => {
  const rng = new Rng(SEED);
  const counts: Record<string, { queries: number; withCandidates: number; candidates: number }> = {};
  const disagreements: string[] = [];
  for (let fleet = 0; fleet < FLEETS; fleet++) {
    await withPlacement(async (placement) => {
      const trees = randomTrees(rng);
      const names = nodesOf(trees).map(({ name }) => name);
      const theirs = await load(placement, trees);
      const ours = await load(connect((await startPlacementApi()).placementUrl as string), trees);
      for (let asked = 0; asked < QUERIES_PER_FLEET; asked++) {
        const query = randomQuery(rng, names);
        const answer = await ours(query);
        const { length } = answer.allocation_requests;
        const outcome = await outcomeOf(query, answer, theirs, trees);
        const { queries = 0, withCandidates = 0, candidates = 0 } = counts[outcome] ?? {};
        counts[outcome] = {
          queries: queries + 1,
          withCandidates: withCandidates + Math.sign(length),
          candidates: candidates + length,
        };
        if (outcome === DISAGREED) disagreements.push(`fleet ${fleet} at 1.${query.version}: ${paramsOf(query)}`);
        if (query.version >= 16)
          expect((await ours(query, 3)).allocation_requests).toEqual(answer.allocation_requests.slice(0, 3));
      }
    });
  }
  console.table(counts);
  expect(disagreements).toEqual([]);
  expect(counts[AGREED]?.withCandidates).toBeGreaterThan((FLEETS * QUERIES_PER_FLEET) / 3);
});
