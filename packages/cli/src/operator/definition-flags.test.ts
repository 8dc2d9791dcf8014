import { type Definition, definitionOf } from '@berth/api';
import { expect, test } from 'vitest';
import { OperatorCommand } from './command.ts';
import { addDefinitionOptions, definitionFromFlags } from './definition-flags.ts';

function definitionFor(flags: string): Definition {
  const command = addDefinitionOptions(new OperatorCommand())
    .exitOverride()
    .configureOutput({ writeErr() {} });
  return definitionOf(
    definitionFromFlags(command.parse(`--cpus 1 ${flags}`.split(' '), { from: 'user' }).opts(), 'web'),
  );
}

test('a single rule is named by --group, or else after the workload', () => {
  expect(definitionFor('--together rack').groups).toEqual([{ name: 'web', policy: 'affinity', level: 'rack' }]);
  expect(definitionFor('--partition rack=a --group log').groups).toEqual([
    { name: 'log', policy: 'partition', level: 'rack', partition: 'a' },
  ]);
});

test('several rules get names of their own, whatever the order of their flags', () => {
  const flags = ['--together zone', '--apart rack,soft,max=2', '--apart host', '--apart row,name=rows'];
  const { groups } = definitionFor(flags.join(' '));
  expect(groups).toEqual([
    { name: 'web', policy: 'anti-affinity' },
    { name: 'web/soft-apart-rack', policy: 'anti-affinity', level: 'rack', soft: true, max: 2 },
    { name: 'rows', policy: 'anti-affinity', level: 'row' },
    { name: 'web/together-zone', policy: 'affinity', level: 'zone' },
  ]);
  expect(definitionFor(flags.toReversed().join(' ')).groups).toEqual(groups);
});

test('each --any-of and --any-aggregate is a choice of its own', () => {
  expect(definitionFor('--any-of a:x,a:y --any-of b:x --any-aggregate p,q --forbid-aggregate r')).toMatchObject({
    capabilities: { anyOf: [['a:x', 'a:y'], ['b:x']] },
    aggregates: { anyOf: [['p', 'q']], forbid: ['r'] },
  });
});

test.each([
  ['--apart host,rack', /repeat the flag/],
  ['--together rack,max=2', /"max=2" is not/],
  ['--apart host --apart host', /given twice/],
  ['--group g', /needs its rule/],
  ['--gpu-require a:b', /needs --gpus/],
])('%s is refused with its cause', (flags, cause) => {
  expect(() => definitionFor(flags)).toThrow(cause);
});
