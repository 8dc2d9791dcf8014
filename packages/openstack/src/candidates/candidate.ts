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
  /** Its entry in `allocation_requests`. */
  readonly json: string;
  /** Those that it takes resources from. */
  readonly providers: readonly Provider[];
}

/** The candidate that the choices' present picks amount to. */
export function candidateOf(choices: readonly Choice[], problem: Problem): Candidate {
  const { model, classes, version } = problem;
  const taken = new Map<Provider, number[]>();
  for (const { demand, options, picks } of choices) {
    for (const at of demand.amounts.length > 0 ? picks : []) {
      const { provider } = options[at] as Supplier;
      const amounts = taken.get(provider) ?? classes.map(() => 0);
      for (const { index, amount } of demand.amounts) (amounts[index] as number) += amount;
      taken.set(provider, amounts);
    }
  }
  const entries: string[] = [];
  for (const [provider, amounts] of taken) {
    let resources = '';
    for (const [index, amount] of amounts.entries())
      if (amount > 0) resources += `${resources && ','}"${classes[index]}":${amount}`;
    const uuid = JSON.stringify(model.uuidOf(provider));
    const start = version >= BY_UUID_SINCE ? `${uuid}:{` : `{"resource_provider":{"uuid":${uuid}},`;
    entries.push(`${start}"resources":{${resources}}}`);
  }
  const allocations = version >= BY_UUID_SINCE ? `{${entries.sort()}}` : `[${entries.sort()}]`;
  const mappings = mappingsOf(choices, problem);
  const rest = version >= MAPPINGS_SINCE ? `,"mappings":${mappings}}` : '}';
  // Unlike a template, `join` gives one flat string, which is faster to copy into each response.
  return { allocations, mappings, json: ['{"allocations":', allocations, rest].join(''), providers: [...taken.keys()] };
}

/** The candidate of these picks, and then those in which interchangeable groups have swapped providers. */
export function* permutationsOf(choices: readonly Choice[], problem: Problem): Generator<Candidate, void> {
  do yield candidateOf(choices, problem);
  while (choices.some(({ picks }) => permute(picks)));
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
