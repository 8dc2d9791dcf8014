import { expect, test } from 'vitest';
import { pluginsOf } from './load.ts';

const admits = () => true;
const load = (...plugins: unknown[]) => pluginsOf(new Map(plugins.map((plugin, index) => [`p${index}.js`, plugin])));

test.each([
  [undefined, 'p0.js: has no default export'],
  [7, 'p0.js: its default export is no plugin'],
  [{ constraints: [{ name: 'a', admits, steady: 'no' }] }, 'constraints[0].steady: '],
  [{ constraint: [] }, 'constraint: unknown field (did you mean constraints?)'],
  [{ constraints: [{ name: 'a' }] }, 'constraints[0].admits: must be a function'],
  [{ constraints: [{ name: 'a b', admits }] }, 'constraints[0].name: must be a letter'],
  [{ constraints: [{ name: 'status', admits }] }, 'constraints: the name status is taken'],
  [{ costs: [{ name: 'constructor', ofHost: admits }] }, 'costs: the name constructor is taken'],
  [{ costs: [{ name: 'a' }] }, 'costs[0]: needs ofHost or ofPicks'],
  [{ costs: [{ name: 'a', ofPicks: admits }] }, 'has ofPicks, and so needs a shape'],
  [{ solvers: [{ name: 'milp', solve: admits }] }, 'solvers: the name milp is taken'],
])('an invalid plugin is rejected with its file name and the cause (%#)', (plugin, message) => {
  expect(() => load(plugin)).toThrow(message);
});

test('two plugins may not share a name', () => {
  const plugin = { constraints: [{ name: 'a', admits }] };
  expect(() => load(plugin, plugin)).toThrow('p1.js: constraints: the name a is taken');
});

test("a rule's methods are called with the rule as this", () => {
  const cost = {
    name: 'a',
    price: 0.5,
    ofHost() {
      return this.price;
    },
  };
  expect(load({ costs: [cost] }).costs[0].ofHost()).toBe(0.5);
});

test.each([Number.NaN, -1, 2, '0.5', undefined])('a cost value of %s throws an error that names the cost', (value) => {
  const [cost] = load({ costs: [{ name: 'a', ofHost: () => value }] }).costs;
  expect(cost.ofHost).toThrow(/^the plugin's cost a failed: it gave .*, not a number from 0 to 1$/);
});

test.each(['admits', 'shape', 'words'])('an async %s is an error, and its rejection is handled', (method) => {
  const rule = { name: 'a', admits, [method]: () => Promise.reject(new Error('down')) };
  expect(load({ constraints: [rule] }).constraints[0][method]).toThrow('a rule must answer at once');
});

test('shapes that differ only inside a Map or a Set get different keys', () => {
  const [{ shape }] = load({ constraints: [{ name: 'a', admits, shape: (given) => given }] }).constraints;
  const shapes = [new Map([['VCPU', 1]]), new Map([['VCPU', 2]]), [new Set(['a'])], [new Set(['b'])]];
  expect(new Set(shapes.map(shape)).size).toBe(4);
});

test("the error for an invalid return value does not show the value's contents", () => {
  const [constraint] = load({ constraints: [{ name: 'a', admits: () => ({ spec: 'secret' }) }] }).constraints;
  expect(constraint.admits).toThrow(/it gave \[Object\], not true or false$/);
});
