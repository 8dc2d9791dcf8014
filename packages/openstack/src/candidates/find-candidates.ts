// Takes the candidates from the trees in turns: each tree's best before any tree's second.
import type { Tree } from '@berth/state';
import { type Candidate, candidateOf, permutationsOf } from './candidate.ts';
import { type Choice, choicesIn } from './choices.ts';
import type { Problem } from './problem.ts';
import type { StepBudget } from './step-budget.ts';
import { TreeCache } from './tree-cache.ts';
import { TreeSearch } from './tree-search.ts';

/** Building a candidate takes about as long as this many steps, for each group. */
const STEPS_PER_GROUP = 10;

const BEST = new TreeCache<Candidate | undefined>((candidate) => 3 * (candidate?.json.length ?? 0));

/** All distinct allocations come first, and then the candidates that differ from one of them only in their mappings. */
export function* findCandidates(trees: Iterable<Tree>, problem: Problem, budget: StepBudget): Generator<Candidate> {
  const steps = STEPS_PER_GROUP * problem.query.groups.length;
  /** By allocations: the mappings that they were given with. A sharing provider's are found in many trees. */
  const given = new Map<string, string>();
  const solutions = new Map<string, Choice[]>();
  const isNew = ({ allocations, mappings }: Candidate): boolean =>
    !given.has(allocations) && Boolean(given.set(allocations, mappings));

  function* solutionsIn(tree: Tree): Generator<Choice[], void> {
    const choices = choicesIn(tree, problem, budget);
    if (choices) for (const _ of new TreeSearch(choices, problem, budget).solutions()) yield choices;
  }
  const bestIn = BEST.memoize(
    problem.model,
    problem.key,
    (tree) => problem.model.reachableFrom(tree),
    (tree) => {
      const [choices] = solutionsIn(tree);
      return choices && candidateOf(choices, problem);
    },
  );
  const feasible: Tree[] = [];
  for (const tree of trees) {
    const best = budget.turn(() => bestIn(tree));
    if (!best) continue;
    // A lone provider has no second candidate, and unless it shares, no other tree has its first.
    const isLone = problem.model.reachableFrom(tree).length === 1;
    if (!isLone) feasible.push(tree);
    if ((isLone && !problem.model.hasSharing) || isNew(best)) yield best;
  }

  function* newAllocationsIn(tree: Tree): Generator<Candidate, void> {
    for (const choices of solutionsIn(tree)) {
      budget.spend(steps);
      const candidate = candidateOf(choices, problem);
      // Trees may differ in which groups are interchangeable, and so in the permutations of one candidate.
      const key = candidate.allocations + candidate.mappings + choices.map(({ groups }) => groups).join(' ');
      solutions.set(
        key,
        choices.map((choice) => ({ ...choice, picks: [...choice.picks] })),
      );
      if (isNew(candidate)) yield candidate;
    }
  }
  yield* inTurns(feasible, newAllocationsIn, budget);

  const texts = new Set(Array.from(given, ([allocations, mappings]) => allocations + mappings));
  function* newMappingsOf(choices: readonly Choice[]): Generator<Candidate, void> {
    for (const candidate of permutationsOf(choices, problem)) {
      budget.spend(steps);
      const text = candidate.allocations + candidate.mappings;
      if (texts.has(text)) continue;
      texts.add(text);
      yield candidate;
    }
  }
  yield* inTurns(solutions.values(), newMappingsOf, budget);
}

/** Takes one candidate from each source's search, round after round. */
function* inTurns<Source>(
  sources: Iterable<Source>,
  searchOf: (source: Source) => Iterator<Candidate, void>,
  budget: StepBudget,
): Generator<Candidate> {
  const queue = Array.from(sources, searchOf);
  for (const search of queue) {
    const candidate = budget.turn(() => search.next().value);
    if (!candidate) continue;
    queue.push(search);
    yield candidate;
  }
}
