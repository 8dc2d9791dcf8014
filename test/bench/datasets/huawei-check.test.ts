import { describe, expect, it } from 'vitest';
import type { Group, Host, Vm } from './huawei.ts';
import { type Answer, checkAnswers } from './huawei-check.ts';

const HOSTS: Host[] = Object.entries({ a1: 'a', a2: 'a', b1: 'b' }).map(([name, rack]) => ({
  name,
  rack,
  nodes: [0, 1].map((node) => ({ name: `${name}/${node}`, cores: 8, gigabytes: 16 })),
}));

const TOGETHER: Group = { name: 'together', strategy: 'affinity' };
const APART: Group = { name: 'apart', strategy: 'anti-affinity' };
const inDomain = (domain: string): Group => ({ name: 'domains', strategy: 'fault_domain', domain });

/** A VM's fields and the NUMA nodes that it was placed on. No nodes means that it was refused. */
type Case = [fields: Partial<Vm>, ...nodes: string[]];

function vmOf(fields: Partial<Vm>, index: number): Vm {
  return { name: `vm${index}`, cores: 2, gigabytes: 4, nodeCount: 1, ...fields };
}

function answerOf({ name, cores, gigabytes }: Vm, nodes: readonly string[]): Answer {
  const host = nodes[0]?.split('/')[0];
  if (host === undefined) return { id: name, status: 'refused' };
  const share = { VCPU: cores / nodes.length, MEMORY_MB: (gigabytes * 1024) / nodes.length };
  const allocations = Object.fromEntries(nodes.map((node) => [node, share]));
  return { id: name, status: 'placed', placements: [{ host, allocations }] };
}

function checkCases(cases: readonly Case[]) {
  const vms = cases.map(([fields], index) => vmOf(fields, index));
  const answers = cases.map(([fields, ...nodes], index) => answerOf(vmOf(fields, index), nodes));
  return checkAnswers({ hosts: HOSTS, vms }, answers);
}

describe('checkAnswers', () => {
  it('accepts full nodes, satisfied group rules and justified refusals', () => {
    const outcome = checkCases([
      [{ cores: 16, gigabytes: 32, nodeCount: 2, group: TOGETHER }, 'a1/0', 'a1/1'],
      [{ cores: 6, group: TOGETHER }, 'a2/0'],
      [{ group: APART }, 'a2/1'],
      [{ group: APART }, 'b1/0'],
      [{ group: inDomain('0') }, 'a2/0'],
      [{ group: inDomain('0') }, 'a2/1'],
      [{ group: inDomain('1') }, 'b1/0'],
      [{ cores: 9 }],
      [{ cores: 8, group: TOGETHER }],
      [{ group: APART }],
      [{ group: inDomain('2') }],
    ]);
    expect(outcome).toEqual({ placed: 7, refused: 4, violations: [] });
  });

  // biome-ignore format: a table with one violation per row
  it.each<[string, Case[], string[]]>([
    ['too many cores on a node', [[{ cores: 8 }, 'a1/0'], [{}, 'a1/0']], ['a1/0 is over capacity']],
    ['too much memory on a node', [[{ gigabytes: 17 }, 'a1/1']], ['a1/1 is over capacity']],
    ['too much on a host', [[{ cores: 17 }, 'a1/0']], ['a1 is over capacity', 'a1/0 is over capacity']],
    ['an unknown host', [[{}, 'c1/0']], ['vm0 is not on exactly one known host']],
    ['two shares on one node', [[{ nodeCount: 2 }, 'a1/0']], [expect.stringContaining('equal share of 2')]],
    ['a share on another host', [[{ nodeCount: 2 }, 'a1/0', 'a2/0']], [expect.stringContaining('equal share')]],
    ['affinity across racks', [[{ group: TOGETHER }, 'a1/0'], [{ group: TOGETHER }, 'b1/0']],
      ['vm1 and vm0 break the rule of together']],
    ['anti-affinity on one host', [[{ group: APART }, 'a1/0'], [{ group: APART }, 'a1/1']],
      ['vm1 and vm0 break the rule of apart']],
    ['two fault domains in one rack', [[{ group: inDomain('0') }, 'a1/0'], [{ group: inDomain('1') }, 'a2/0']],
      ['vm1 and vm0 break the rule of domains']],
    ['a refusal of a VM that fits', [[{ group: APART }, 'a1/0'], [{ group: APART }]],
      ['vm1 was refused, but fits on a2']],
  ])('catches %s', (_, cases, violations) => {
    expect(checkCases(cases).violations).toEqual(violations);
  });

  const vm = vmOf({}, 0);
  const placed = answerOf(vm, ['a1/0']);

  it.each<[string, Answer[], string]>([
    ['no answer', [], 'vm0 was not answered'],
    ['two answers', [placed, placed], 'vm0 was answered 2 times'],
    ['an answer that is neither placed nor refused', [{ id: 'vm0', status: 'invalid' }], 'vm0 was answered invalid'],
    ['an answer without a request', [placed, { ...placed, id: 'vm9' }], 'vm9 was answered, but never asked'],
    [
      'an allocation smaller than requested',
      [answerOf({ ...vm, cores: 1 }, ['a1/0'])],
      'vm0 did not get an equal share',
    ],
  ])('catches %s', (_, answers, violation) => {
    const { violations } = checkAnswers({ hosts: HOSTS, vms: [vm] }, answers);
    expect(violations).toEqual([expect.stringContaining(violation)]);
  });
});
