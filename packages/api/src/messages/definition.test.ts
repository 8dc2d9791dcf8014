import { expect, test } from 'vitest';
import { definitionOf } from './definition.ts';
import { canonicalJson } from './json.ts';
import { requestSchemas } from './requests.ts';

function textOf(fields: object): string {
  const boot = requestSchemas.boot.parse({
    type: 'boot',
    workload: 'web',
    resources: { VCPU: 1 },
    ...fields,
  });
  return canonicalJson(definitionOf(boot));
}

test('defaults, empty lists, the id and dryRun are not part of a definition', () => {
  const spelledOut = {
    id: 'r1',
    dryRun: true,
    count: 1,
    isolate: false,
    parts: [],
    hosts: { only: [] },
    hints: {},
  };
  expect(textOf(spelledOut)).toBe(textOf({}));
});

test('the order, case and duplicates of capabilities do not matter', () => {
  expect(textOf({ capabilities: { require: ['b:b', 'A:a', 'a:a'] } })).toBe(
    textOf({ capabilities: { require: ['a:a', 'b:b'] } }),
  );
});

test.for([{}, [], null, { count: 1 }])('a spec of %j is kept as it is', (spec) => {
  expect(JSON.parse(textOf({ spec })).spec).toEqual(spec);
});
