// Takes the candidates from the trees in turns: each tree's best before any tree's second.
import type { Tree } from '@berth/state';
import { type Candidate, candidateOf, permutationsOf } from './candidate.ts';
import { choicesIn } from './choices.ts';
import type { Problem } from './problem.ts';
import type { StepBudget } from './step-budget.ts';
import { TreeSearch } from './tree-search.ts';

/** Building a candidate takes about as long as this many steps, for each group. */
const STEPS_PER_GROUP = 10;

/** All distinct allocations come first, and then the candidates that differ from one of them only in their mappings. */
export function* findCandidates(trees: Iterable<Tree>, problem: Problem, budget: StepBudget): Generator<Candidate> {
  const steps = STEPS_PER_GROUP * problem.query.groups.length;
  /** By allocations: the mappings that they were given with. A sharing provider's candidates are found in many trees. */
  const given = new Map<string, string>();
  const found: Candidate[] = [];

  function* newAllocationsIn(tree: Tree): Generator<Candidate, void> {
    const choices = choicesIn(tree, problem, budget);
    if (!choices) return;
    for (const _ of new TreeSearch(choices, problem, budget).solutions()) {
      budget.spend(steps);
      const candidate = candidateOf(choices, problem);
      const known = given.get(candidate.allocations);
      if (known === candidate.mappings) continue;
      found.push(candidate);
      if (known) continue;
      given.set(candidate.allocations, candidate.mappings);
      yield candidate;
    }
  }
  yield* inTurns(trees, newAllocationsIn, budget);

  const texts = new Set(Array.from(given, ([allocations, mappings]) => allocations + mappings));
  function* newMappingsOf(first: Candidate): Generator<Candidate, void> {
    for (const candidate of permutationsOf(first, problem)) {
      budget.spend(steps);
      const text = candidate.allocations + candidate.mappings;
      if (texts.has(text)) continue;
      texts.add(text);
      yield candidate;
    }
  }
  yield* inTurns(found, newMappingsOf, budget);
}

function* inTurns<Source>(
  sources: Iterable<Source>,
  searchOf: (source: Source) => Iterator<Candidate, void>,
  budget: StepBudget,
): Generator<Candidate> {
  const queue: Array<Iterator<Candidate, void>> = [];
  const takeTurn = (search: Iterator<Candidate, void>): Candidate | undefined => {
    const candidate = budget.turn(search);
    if (candidate) queue.push(search);
    return candidate;
  };
  for (const source of sources) {
    const candidate = takeTurn(searchOf(source));
    if (candidate) yield candidate;
  }
  for (const search of queue) {
    const candidate = takeTurn(search);
    if (candidate) yield candidate;
  }
}
