import { readdir, readFile } from 'node:fs/promises';
import { audit } from '@berth/audit';
import type { Commit } from '@berth/state';
import { MemoryView, type OutgoingRecord, type ViewRow } from '@berth/transport';
import { describe, expect, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import {
  auditOf,
  boot,
  cellAfter,
  group,
  host,
  metadata,
  policy,
  recordsOf,
  withForgedCommit,
} from './forged-ledger.fixture.ts';

const SOURCE = `${import.meta.dirname}/../../packages/audit/src`;

function forgedInstance(on: string, VCPU: number, definition = {}, fields = {}): object[] {
  const place = { claim: 'c99', host: on, allocations: { [on]: { VCPU } }, claimedAt: 0, state: 'starting' };
  return [
    {
      type: 'workload',
      workload: 'x',
      id: 'x',
      arrival: 99,
      definition: { resources: { VCPU }, ...definition },
    },
    { type: 'instance', workload: 'x', instance: 0, ...place, ...fields },
  ];
}

/** Compacts the records before an offset, as Kafka would. */
function compacted(records: readonly OutgoingRecord[], upTo: number): OutgoingRecord[] {
  const keys = records.slice(0, upTo).map(({ key }) => String(key));
  return records.filter(({ key }, offset) => keys.lastIndexOf(String(key)) <= offset);
}

describe('a forged change in the ledger', () => {
  const APART = group({ policy: 'anti-affinity', level: 'rack' });
  const TOGETHER = group({ policy: 'affinity', level: 'rack' });
  const side = (partition: string) => group({ policy: 'partition', partition });
  const metal = { type: 'provider.inventory', provider: 'm', baremetal: 'gold' };
  const onMetal = { type: 'boot', workload: 'a', resources: { CUSTOM_GOLD: 1 } };
  const move = { claim: 'c98', host: 'h1', allocations: { h1: { VCPU: 2 } }, claimedAt: 0 };
  const wait = { type: 'wait', workload: 'a', instances: [1], whole: true };

  test.for<[string, object[], object[], RegExp]>([
    ['one VCPU too many', [boot('a', 3)], forgedInstance('h1', 2), /^capacity: h1 has given out 5 VCPU of 4/],
    ['a move to a full host', [boot('a', 3)], forgedInstance('h2', 2, {}, { move }), /^capacity: h1/],
    ['a placement past a ratio', [metadata({ cpu_allocation_ratio: ' 0.5' })], forgedInstance('h1', 3), /3 VCPU of 2/],
    ['a placement on a shrunken host', [boot('a', 3), host('h1', 'r1', 2)], forgedInstance('h1', 1), /4 VCPU of 2/],
    ['an instance too many', [metadata({ max_instances_per_host: 0 })], forgedInstance('h1', 1), /^instance-limit/],
    ['a start too many', [policy({ maxIoOpsPerHost: 1 }), boot('a', 1)], forgedInstance('h1', 1), /^io-limit/],
    [
      'a disabled host',
      [{ type: 'provider.set', provider: 'h1', status: 'disabled' }],
      forgedInstance('h1', 1),
      /^status/,
    ],
    ['anti-affinity', [boot('a', 1, APART)], forgedInstance('h2', 1, APART), /^groups: .*2 members.* rack r1/],
    ['affinity', [boot('a', 1, TOGETHER)], forgedInstance('h3', 1, TOGETHER), /^groups: .* rack r2/],
    ['mixed partitions', [boot('a', 1, side('p'))], forgedInstance('h1', 1, side('q')), /several partitions/],
    ['a different rule for a group', [boot('a', 1, APART)], forgedInstance('h3', 1, side('q')), /disagrees/],
    ['a shared node', [metal, onMetal], forgedInstance('m', 1, {}, { allocations: {} }), /shares the bare-metal/],
    ['a claim id used again', [boot('a', 1)], forgedInstance('h2', 1, {}, { claim: 'c1' }), /c1 was used again/],
    ['an unknown host', [], forgedInstance('h9', 1), /h9, which is no host/],
    ["another host's GPU", [], forgedInstance('h1', 1, {}, { allocations: { 'h2/gpu': { GPU: 1 } } }), /draws on h2/],
    ['an instance without a workload', [], forgedInstance('h1', 1).slice(1), /x, which doesn't exist/],
    ['a workload without instances', [], forgedInstance('h1', 1).slice(0, 1), /x has no instances/],
    ['half a boot', [boot('a', 1)], [wait], /a was placed in part/],
    ['a request opened again', [boot('a', 1)], [{ type: 'window', partition: 0, floor: 0 }], /open again/],
  ])('%s is a violation', async ([, messages, entities, message]) => {
    const cluster = await cellAfter(...messages);
    expect((await audit(cluster.log, cluster.view, NEVER_ABORTED)).violations).toEqual([]);
    const { violations } = await auditOf(cluster, await withForgedCommit(cluster, entities));
    expect(violations.map(({ rule, message }) => `${rule}: ${message}`)).toContainEqual(expect.stringMatching(message));
  });

  test('an affinity group in the racks r1 of two zones, which older releases allowed, is only a warning', async () => {
    const inZone = (name: string, zone: string) => ({ ...host(name, 'r1'), topology: { zone, rack: 'r1' } });
    const apart = { groups: [{ name: 'apart', policy: 'anti-affinity', level: 'rack' }], count: 2 };
    const cluster = await cellAfter(
      inZone('h1', 'a'),
      inZone('h2', 'b'),
      boot('a', 1, TOGETHER),
      boot('b', 1, { ...apart, hosts: { only: ['h1', 'h2'] } }),
    );
    const { violations, flags } = await auditOf(
      cluster,
      await withForgedCommit(cluster, forgedInstance('h2', 1, TOGETHER)),
    );
    expect(violations).toEqual([]);
    expect(flags.map(({ message }) => message.split(' in ').at(-1))).toEqual(['rack a/r1', 'rack b/r1']);
  });

  test('a host that was booked twice across a change of its tree is found, and one with room is not', async () => {
    const children = [0, 1].map((node) => ({ provider: `h1/numa${node}`, inventory: { VCPU: 2 } }));
    const cluster = await cellAfter(boot('a', 3), { type: 'provider.inventory', provider: 'h1', children });
    const flagsWith = async (VCPU: number) => {
      const forged = forgedInstance('h1', VCPU, {}, { allocations: { 'h1/numa1': { VCPU } } });
      return (await auditOf(cluster, await withForgedCommit(cluster, forged))).flags.map(({ message }) => message);
    };
    expect(await flagsWith(1)).toEqual([]);
    expect(await flagsWith(2)).toContainEqual(
      expect.stringContaining('h1 and its children have given out 5 VCPU of 4'),
    );
  });

  test.for<Partial<Commit>>([{ sequence: 2 }, { time: 0 }, { ledger: 'other' }])(
    'a commit from a second writer is a violation: %j',
    async (fields) => {
      const cluster = await cellAfter();
      expect((await auditOf(cluster, await withForgedCommit(cluster, [], fields))).violations).toMatchObject([
        { rule: 'ledger' },
      ]);
    },
  );

  test.for(['{', 'null', '{"v":3,"type":"policy"}', '{"v":1,"type":"window"}', '{"v":1,"type":"policy","policy":{}}'])(
    'an unreadable or uncommitted record is a violation: %s',
    async (value) => {
      const cluster = await cellAfter();
      const records = [...(await recordsOf(cluster)), { topic: 'ledger', key: '["policy"]', value } as const];
      expect((await auditOf(cluster, records)).violations).toMatchObject([{ rule: 'ledger' }]);
    },
  );

  test('an overcommitted host is flagged, not a violation, once compaction has removed the commit that caused it', async () => {
    const cluster = await cellAfter(boot('a', 3));
    const records = await withForgedCommit(cluster, forgedInstance('h1', 2));
    expect(await auditOf(cluster, compacted(records, records.length))).toMatchObject({
      judged: 0,
      violations: [],
      flags: [{ rule: 'capacity' }],
    });
  });
});

describe('legitimate ways to exceed a limit', () => {
  const placements = [{ instance: 0, host: 'h1', allocations: { h1: { VCPU: 9 } } }];
  const apart = group({ policy: 'anti-affinity' });
  const started = { type: 'instance.started', provider: 'h1', workload: 'a', instance: 0 };

  test.for<[string, object[], string[]]>([
    ['an adoption', [{ type: 'workload.adopt', workload: 'b', placements, ...apart }], ['capacity', 'groups']],
    ['a smaller inventory', [host('h1', 'r1', 2)], ['capacity']],
    ['a lower ratio', [policy({ allocationRatios: { VCPU: 0.5 } })], ['capacity']],
    ['a lower limit', [metadata({ max_instances_per_host: 0 })], ['instance-limit']],
    ['capacity that is not enforced', [policy({ limitCapacity: false }), boot('b', 3)], ['capacity']],
    [
      'a ratio in decimals',
      [host('h1', 'r1', { total: 100, allocationRatio: 1.15 }), boot('b', 100), boot('c', 12)],
      [],
    ],
  ])('%s is no violation, wherever compaction has stopped', async ([, messages, flagged]) => {
    const cluster = await cellAfter(boot('a', 3, apart), ...messages, started, policy({ preemption: false }));
    const records = await recordsOf(cluster);
    for (let upTo = 0; upTo <= records.length; upTo++) {
      const { violations, flags } = await auditOf(cluster, compacted(records, upTo));
      expect([violations, flags.map(({ rule }) => rule)]).toEqual([[], flagged]);
    }
  });
});

describe('the view', () => {
  const altered = (row: string | undefined, from: string, to: string): string => String(row).replace(from, to);

  test.for<[ViewRow['table'], string, (row: string | undefined) => string | null]>([
    ['policy', 'policy', () => '{"v":1,"type":"policy","policy":{"strategy":"pack"}}'],
    ['aggregates', 'ghost', () => '{"v":1,"type":"aggregate","aggregate":"ghost"}'],
    ['memberships', 'h1', () => 'ghost'],
    ['providers', 'h1', (row) => altered(row, '"total":4', '"total":8')],
    ['providers', 'h2', () => null],
    ['providers', 'h2', () => 'not JSON'],
    ['providers:order', 'h2', () => null],
    ['loads', 'h1', () => '{"v":1,"type":"load","provider":"h1","cpu":1}'],
    ['usage', 'h1', (row) => altered(row, 'VCPU\t3', 'VCPU\t0')],
    ['usage', 'h1', (row) => altered(row, '\na\t', '\nb\t')],
    ['usage', 'h1/gpu', (row) => altered(row, '"root":"h1"', '"root":"h2"')],
    ['workloads', 'a', () => null],
    ['workloads', 'a', (row) => altered(row, '"host":"h1"', '"host":"h2"')],
    ['workloads', 'a', (row) => `${row}1`],
    ['workloads', 'ghost', () => '{}'],
    ['workloads:order', 'ghost', () => ''],
    ['instances', 'a\t1', () => '{"v":1,"type":"instance","workload":"a","instance":1}'],
  ])('a wrong row in table %s, key %s, is a violation (%#)', async ([table, key, alter]) => {
    const { log, view } = await cellAfter(boot('a', 3));
    const { head, rows } = await view.get([[table, key]]);
    await view.write(head, head, [{ table, key, value: alter(rows[0]) }]);
    expect((await audit(log, view, NEVER_ABORTED)).violations).toMatchObject([
      { rule: 'view', message: expect.stringContaining(`in ${table}, the row ${key.replace('\t', ' ')}`) },
    ]);
  });

  test('a view that is ahead of the ledger shows that the ledger has lost commits', async () => {
    const { log, view } = await cellAfter();
    const { head } = await view.get([]);
    await view.write(head, { ...head, sequence: head.sequence + 1 }, []);
    expect((await audit(log, view, NEVER_ABORTED)).violations).toMatchObject([
      { message: expect.stringMatching(/lost/) },
    ]);
  });

  test('a missing view is no violation, and the report says that it was not compared', async () => {
    const { log } = await cellAfter();
    expect(await audit(log, new MemoryView(), NEVER_ABORTED)).toMatchObject({
      violations: [],
      view: { skipped: 'the view is missing' },
    });
  });
});

test('the audit imports no code from Berth except the ViewUnavailable error', async () => {
  const files = (await readdir(SOURCE)).filter((name) => !name.endsWith('.test.ts'));
  const texts = await Promise.all(files.map((name) => readFile(`${SOURCE}/${name}`, 'utf8')));
  const imports = [...texts.join('').matchAll(/^import \{([^}]*)\} from '(?:@berth|\.\.)\//gm)];
  expect(imports.flatMap(([, names]) => names?.replace(/type \w+/g, '').match(/\w+/g))).toEqual(['ViewUnavailable']);
});
