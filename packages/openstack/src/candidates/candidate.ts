// A candidate is built as text, because objects with thousands of UUIDs as keys are slow in V8.
import type { Provider } from '@berth/state';
import type { Choice, Supplier } from './choices.ts';
import type { Problem } from './problem.ts';

const BY_UUID_SINCE = 12;
const MAPPINGS_SINCE = 34;

/** Equal allocations have the same text, and so have equal mappings. */
export interface Candidate {
  readonly allocations: string;
  readonly mappings: string;
  /** Those that it takes resources from. */
  readonly providers: readonly Provider[];
  /** The choices with their picks, from which other mappings can be made. */
  readonly solution: readonly Choice[];
}

export function candidateOf(choices: readonly Choice[], problem: Problem): Candidate {
  const { model, classes, version } = problem;
  const taken = new Map<Provider, number[]>();
  for (const { demand, options, picks } of choices) {
    for (const at of demand.amounts.length > 0 ? picks : []) {
      const { provider } = options[at] as Supplier;
      const amounts = taken.get(provider) ?? [];
      for (const { index, amount } of demand.amounts) amounts[index] = (amounts[index] ?? 0) + amount;
      taken.set(provider, amounts);
    }
  }
  const entries = Array.from(taken, ([provider, amounts]) => {
    const uuid = JSON.stringify(model.uuidOf(provider));
    const resources = `"resources":{${amounts.flatMap((amount, index) => `"${classes[index]}":${amount}`)}}`;
    return version >= BY_UUID_SINCE ? `${uuid}:{${resources}}` : `{"resource_provider":{"uuid":${uuid}},${resources}}`;
  }).sort();
  return {
    allocations: version >= BY_UUID_SINCE ? `{${entries}}` : `[${entries}]`,
    mappings: mappingsOf(choices, problem),
    providers: [...taken.keys()],
    solution: choices.map((choice) => ({ ...choice, picks: [...choice.picks] })),
  };
}

export function jsonOf({ allocations, mappings }: Candidate, version: number): string {
  return `{"allocations":${allocations}${version >= MAPPINGS_SINCE ? `,"mappings":${mappings}` : ''}}`;
}

/** The candidate itself, and then those in which its interchangeable groups have swapped providers. */
export function* permutationsOf(candidate: Candidate, problem: Problem): Generator<Candidate, void> {
  yield candidate;
  while (candidate.solution.some(({ picks }) => permute(picks)))
    yield { ...candidate, mappings: mappingsOf(candidate.solution, problem) };
}

function mappingsOf(choices: readonly Choice[], { query, model }: Problem): string {
  const uuids = query.groups.map((): string[] => []);
  for (const { groups, options, picks } of choices) {
    for (const [position, at] of picks.entries()) {
      const [list, uuid] = [
        uuids[groups[position] as number] as string[],
        model.uuidOf((options[at] as Supplier).provider),
      ];
      if (!list.includes(uuid)) list.push(uuid);
    }
  }
  return `{${query.groups.map(({ suffix }, index) => `"${suffix}":${JSON.stringify(uuids[index]?.sort())}`)}}`;
}

/** Puts the numbers in their next order, lexicographically. After the last, it restores the first and returns false. */
function permute(numbers: number[]): boolean {
  const pivot = numbers.findLastIndex((number, index) => number < (numbers[index + 1] ?? number));
  const tail = numbers.splice(pivot + 1).reverse();
  if (pivot >= 0) {
    const next = tail.findIndex((number) => number > (numbers[pivot] as number));
    [numbers[pivot], tail[next]] = [tail[next] as number, numbers[pivot] as number];
  }
  numbers.push(...tail);
  return pivot >= 0;
}
