import { isObject } from '@berth/api';
import type { Rng } from '../../harness/rng.ts';

const DEEP = JSON.parse(`${'['.repeat(150)}${']'.repeat(150)}`);
const NUMBERS = [0, -1, 1, 2, 0.5, 1e-300, 1001, 1e10, 2 ** 53 - 1, 2 ** 53, 1e308];
const TEXTS = ['', ' ', '__proto__', 'constructor', 'toString', 'a:b', '*', '\u0000', '\ud800', '😀', 'x'.repeat(256)];
const ODD_VALUES = [...NUMBERS, ...TEXTS, null, true, [], {}, [null], [[]], DEEP];
const SYNTAX = [...'{}[]",:\\&*!|>-?#%@ \t\r\n', '<<: ', '---\n', '&a ', '*a ', '\ufeff', 'null'];

type Container = Record<string, unknown>;

/** Every field and array item in a value, as its container and key. */
function slotsIn(value: unknown): Array<[Container, string]> {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value, key] as [Container, string], ...slotsIn(inner)]);
}

/** Returns a copy with one random change. It borrows fields from the donors, so that many mutations are still valid. */
export function mutate(original: unknown, donors: readonly unknown[], rng: Rng): unknown {
  const copy = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  const mutated = copy(original);
  const [container, key] = rng.pick(slotsIn(mutated));
  const [donor, donorKey] = rng.pick(slotsIn(rng.pick(donors)));
  const current = container[key];
  const sameKeySlots = donors.flatMap(slotsIn).filter((slot) => slot[1] === key);
  // Plain assignment to __proto__ would not create a field.
  const set = (name: string, value: unknown): unknown =>
    Object.defineProperty(container, name, { value: copy(value), enumerable: true });
  const remove = (): unknown => (Array.isArray(container) ? container.splice(Number(key), 1) : delete container[key]);
  const changes = [
    () => set(key, rng.pick(ODD_VALUES)),
    () => set(key, rng.pick<unknown>(typeof current === 'number' ? NUMBERS : TEXTS)),
    () => set(key, (rng.pick(sameKeySlots) ?? [donor])[0][key]),
    () => set(isObject(container) ? donorKey : String(Object.keys(container).length), donor[donorKey]),
    () => set(key, Array.isArray(current) ? [...current, ...current] : [current]),
    () => isObject(container) && remove() && set(rng.pick(TEXTS), current),
    remove,
  ];
  rng.pick(changes)();
  return mutated;
}

/** Returns the text's bytes, truncated or with a few replaced by noise or by YAML syntax. */
export function corrupt(text: string, rng: Rng): Buffer {
  const bytes = Buffer.from(text);
  const start = rng.between(0, bytes.length);
  const rest = rng.chance(0.2) ? bytes.length : start + rng.between(0, 3);
  const noise = rng.chance(0.3) ? Buffer.from([rng.between(0, 255)]) : Buffer.from(rng.pick(SYNTAX));
  return Buffer.concat([bytes.subarray(0, start), noise, bytes.subarray(rest)]);
}
