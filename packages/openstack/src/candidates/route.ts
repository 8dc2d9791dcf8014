// GET /allocation_candidates. query.ts reads the query, tree-order.ts asks the engine for the order of the trees,
// tree-search.ts finds the candidates of one tree, and find-candidates.ts takes them from the trees in turns.
import type { Engine } from '@berth/engine';
import type { PlacementModel } from '../model/placement-model.ts';
import { ApiError } from '../protocol/errors.ts';
import type { ApiRequest, Reply, Route } from '../protocol/route.ts';
import { findCandidates } from './find-candidates.ts';
import { problemOf } from './problem.ts';
import { parseCandidateQuery } from './query.ts';
import { StepBudget } from './step-budget.ts';
import { summarizer } from './summaries.ts';
import { treesInOrder } from './tree-order.ts';

/** Whatever the limit. A fleet with more trees gets as many candidates as it has trees. */
const MAX_CANDIDATES = 50_000;
const MAX_RESPONSE_BYTES = 128 * 2 ** 20;

export const CANDIDATE_ROUTES: readonly Route[] = [
  { method: 'GET', path: '/allocation_candidates', since: 10, handle: listCandidates },
];

export function listCandidates(
  request: ApiRequest,
  model: PlacementModel,
  engine: Engine,
  budget = new StepBudget(),
): Reply {
  const query = parseCandidateQuery(request, model);
  const problem = problemOf(query, request.version, model);
  if (!problem) return replyOf([], []);
  const { hosts, pools } = model.fleet;
  const limit = Math.min(query.limit ?? Number.POSITIVE_INFINITY, Math.max(MAX_CANDIDATES, hosts.size + pools.size));
  const [requests, summaries]: [string[], string[]] = [[], []];
  const summarize = summarizer(problem);
  let [count, bytes] = [0, 0];
  const add = (list: string[], text: string | undefined): void => {
    if (text === undefined) return;
    if (list.length > 0) list.push(',');
    list.push(text);
    bytes += text.length;
  };
  for (const candidate of findCandidates(treesInOrder(problem, engine), problem, budget)) {
    add(requests, candidate.json);
    for (const provider of candidate.providers) add(summaries, summarize(provider));
    if (++count >= limit || bytes >= MAX_RESPONSE_BYTES) break;
  }
  if (count === 0 && budget.wasCutShort)
    throw new ApiError(503, 'The search reached its limit before it found a candidate; there may be some');
  return replyOf(requests, summaries);
}

/** The lists include their commas. */
function replyOf(requests: readonly string[], summaries: readonly string[]): Reply {
  // One `join` copies the texts once.
  return { body: ['{"allocation_requests":['].concat(requests, '],"provider_summaries":{', summaries, '}}').join('') };
}
