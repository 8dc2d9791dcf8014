import { describe, expect, test } from 'vitest';
import { boot, host } from './gateway.fixture.ts';
import { bootOn, poolFor } from './recovering-cell.fixture.ts';
import { startWithUsers } from './tokens.fixture.ts';

const USERS = { operator: { role: 'operator' }, acme: { role: 'caller', tenant: 'acme', maxPriority: 9 } };
const [ACME, GLOBEX, URGENT] = [{ tenant: 'acme' }, { tenant: 'globex' }, { priority: 9 }];

async function startAfter(...messages: object[]) {
  const gateway = await startWithUsers(USERS);
  const [operator, acme] = [gateway.as('operator'), gateway.as('acme')];
  const results = (await operator.post(messages)).body;
  expect(results.filter(({ status }) => !['applied', 'placed'].includes(status))).toEqual([]);
  return { ...gateway, operator, acme };
}

describe('a tenant that evicts', () => {
  const FULL_HOST = [
    host('h1'),
    bootOn('h1', 'globex-db', { VCPU: 3 }, GLOBEX),
    bootOn('h1', 'of-no-tenant', { VCPU: 2 }),
    bootOn('h1', 'own', { VCPU: 2 }, ACME),
    bootOn('h1', 'growing', { VCPU: 1 }, { ...ACME, ...URGENT }),
  ];
  const large = bootOn('h1', 'large', { VCPU: 7 }, URGENT);

  test.for<[string, object]>([
    ['boot', large],
    ['dry run', { ...large, dryRun: true }],
    ['resize', { type: 'resize', workload: 'growing', resources: { VCPU: 8 } }],
    ['growth', { type: 'update', workload: 'growing', count: 8 }],
    ['batch', { type: 'batch', boots: [large] }],
  ])("learns only how many of others' instances its %s evicts", async ([, request]) => {
    const { acme, operator, close } = await startAfter(...FULL_HOST);
    const [ownStream, operatorStream] = [await acme.listen(), await operator.listen()];
    const { body } = await acme.post(request);
    expect(body.boots?.[0] ?? body).toMatchObject({ evicts: [{ workload: 'own' }], evictsOthers: 2 });
    await close();
    const events = await ownStream.text();
    expect(events).toContain('"evictsOthers":2');
    expect(JSON.stringify(body) + events).not.toMatch(/globex|of-no-tenant/);
    expect(await operatorStream.text()).toMatch(/"evicts":.*globex-db/);
  });

  test('learns how many stops it waits for, but neither their claim ids nor their hosts', async () => {
    const pool = { VCPU: 1, DISK_GB: 10 };
    const { acme, operator } = await startAfter(
      host('h1'),
      host('h2'),
      ...poolFor('pool', 'h1', 'h2'),
      bootOn('h1', 'globex-db', pool, GLOBEX),
    );
    const request = { ...bootOn('h2', 'new', pool, URGENT), id: 'one' };
    const [first, repeat] = (await acme.post([request, request])).body;
    const [byName, list] = [(await acme.get('workloads/new')).body, (await acme.get('workloads')).body];
    const places = [first.placements, repeat.placements, byName.instances, list.items[0].instances];
    expect(places).toMatchObject(Array(4).fill([{ startsAfter: ['hidden'] }]));
    expect((await acme.get('workloads/new/explanation')).body.notes[0]).toMatch(
      /^it starts once 1 victim has stopped, or at /,
    );
    expect((await operator.get('workloads/new')).body.instances).toMatchObject([{ startsAfter: ['c1'] }]);
  });
});

describe('beside hosts that are reserved for another tenant', () => {
  const RESERVED = [
    host('h1'),
    ...['globex-1', 'globex-2'].map((name) => ({ ...host(name), capabilities: ['site:globex'] })),
    { type: 'provider.set', provider: 'globex-2', status: 'disabled' },
    {
      type: 'aggregate.set',
      aggregate: 'globex-only',
      providers: ['globex-1', 'globex-2'],
      metadata: { filter_tenant_id: 'globex', isolated: true },
    },
    { ...boot('theirs'), ...GLOBEX, groups: [{ name: 'web', policy: 'affinity' }] },
    { ...boot('ours'), ...ACME },
  ];

  test('a tenant counts the capacity that is open to it', async () => {
    const { acme } = await startAfter(...RESERVED);
    const ask = (more: object) => acme.post({ resources: { VCPU: 1 }, ...more }, 'capacity');
    expect((await ask({})).body).toMatchObject({ fits: 6, hosts: 1 });
    expect((await ask({ aggregates: { require: ['globex-only'] } })).body.fits).toBe(0);
    expect((await ask({ groups: [{ name: 'web', policy: 'anti-affinity' }] })).body.fits).toBe(1);
    expect([(await ask(GLOBEX)).status, (await ask({ priority: 10 })).status]).toEqual([403, 403]);
  });

  test.for([
    {},
    { aggregates: { require: ['glob-only'] } },
    { hosts: { only: ['globx-1'] } },
    { capabilities: { require: ['site:globx'] } },
    { near: ['globx-1'] },
  ])('no reason names what is reserved, for a boot or a count with %j', async (fields) => {
    const { acme, operator } = await startAfter(...RESERVED);
    const shape = { resources: { VCPU: 9 }, ...fields };
    const answers = [await acme.post({ ...boot('new'), ...shape }), await acme.post(shape, 'capacity')];
    expect(answers.map(({ body }) => body.reason.message)).toEqual(
      Array(2).fill(expect.not.stringContaining('globex')),
    );
    if (Object.keys(fields).length > 0)
      expect((await operator.post({ ...boot('new'), ...shape })).body.reason.message).toMatch(/did you mean .*globex/);
  });

  test("a tenant gets explanations of its own workloads, and another's are unknown", async () => {
    const { acme } = await startAfter(...RESERVED);
    expect((await acme.get('workloads/ours/explanation?host=globex-1')).body).toMatchObject({
      placed: { host: 'h1', fits: true },
      asked: { objections: [{ rule: 'tenant' }] },
      alternatives: [],
    });
    expect(JSON.stringify(await acme.get('workloads/ours/explanation?host=globx-1'))).not.toContain('globex');
    const [theirs, none] = [
      await acme.get('workloads/theirs/explanation'),
      await acme.get('workloads/none/explanation'),
    ];
    expect(JSON.stringify(theirs).replace('theirs', 'none')).toBe(JSON.stringify(none));
    expect(theirs.status).toBe(404);
  });
});

test("a tenant's cursor is the name of its own last workload", async () => {
  const { acme } = await startAfter(
    host('h1'),
    ...['a', 'b', 'c', 'd'].map((name, index) => ({ ...boot(name), ...(index % 2 ? GLOBEX : ACME) })),
  );
  const { next } = (await acme.get('workloads?limit=1')).body;
  expect(Buffer.from(next, 'base64url').toString()).toBe('a');
  expect((await acme.get(`workloads?cursor=${next}`)).body).toMatchObject({ items: [{ workload: 'c' }], next: null });
});
