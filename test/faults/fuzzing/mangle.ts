import { isObject } from '@berth/contracts';
import type { Dice } from '../../peers/dice.ts';

const DEEP = JSON.parse(`${'['.repeat(150)}${']'.repeat(150)}`);
const NUMBERS = [0, -1, 1, 2, 0.5, 1e-300, 1001, 1e10, 2 ** 53 - 1, 2 ** 53, 1e308];
const TEXTS = [
  '',
  ' ',
  '__proto__',
  'constructor',
  'toString',
  'a:b',
  '*',
  '\u0000',
  '\ud800',
  '😀',
  'x'.repeat(256),
];
const ODDITIES = [...NUMBERS, ...TEXTS, null, true, [], {}, [null], [[]], DEEP];
const SYNTAX = [...'{}[]",:\\&*!|>-?#%@ \t\r\n', '<<: ', '---\n', '&a ', '*a ', '\ufeff', 'null'];

type Holder = Record<string, unknown>;

/** Every field and item in a value, as its holder and its key. */
function slotsIn(value: unknown): Array<[Holder, string]> {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    [value, key] as [Holder, string],
    ...slotsIn(inner),
  ]);
}

/** A copy with one thing changed. It borrows from the donors, so that many a change passes for valid. */
export function mangle(original: unknown, donors: readonly unknown[], dice: Dice): unknown {
  const copy = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  const mangled = copy(original);
  const [holder, key] = dice.pick(slotsIn(mangled));
  const [donor, donorKey] = dice.pick(slotsIn(dice.pick(donors)));
  const present = holder[key];
  const namesakes = donors.flatMap(slotsIn).filter((slot) => slot[1] === key);
  // Assigning to __proto__ would make no field.
  const set = (name: string, value: unknown): unknown =>
    Object.defineProperty(holder, name, { value: copy(value), enumerable: true });
  const remove = (): unknown => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]);
  const changes = [
    () => set(key, dice.pick(ODDITIES)),
    () => set(key, dice.pick<unknown>(typeof present === 'number' ? NUMBERS : TEXTS)),
    () => set(key, (dice.pick(namesakes) ?? [donor])[0][key]),
    () => set(isObject(holder) ? donorKey : String(Object.keys(holder).length), donor[donorKey]),
    () => set(key, Array.isArray(present) ? [...present, ...present] : [present]),
    () => isObject(holder) && remove() && set(dice.pick(TEXTS), present),
    remove,
  ];
  dice.pick(changes)();
  return mangled;
}

/** The text's bytes, cut short, or with some replaced by noise or by syntax. */
export function corrupt(text: string, dice: Dice): Buffer {
  const bytes = Buffer.from(text);
  const start = dice.between(0, bytes.length);
  const rest = dice.chance(0.2) ? bytes.length : start + dice.between(0, 3);
  const noise = dice.chance(0.3) ? Buffer.from([dice.between(0, 255)]) : Buffer.from(dice.pick(SYNTAX));
  return Buffer.concat([bytes.subarray(0, start), noise, bytes.subarray(rest)]);
}
