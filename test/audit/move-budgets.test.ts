import { expect, test } from 'vitest';
import { auditOf, boot, cellAfter, group, recordsOf, withForgedCommit } from './forged-ledger.fixture.ts';

test.for([
  { owner: 'a', fields: { maxMoving: 1 } },
  { owner: 'the group g', fields: group({ policy: 'anti-affinity', soft: true, maxMoving: 1 }) },
])('a move beyond the budget of $owner is a violation', async ({ owner, fields }) => {
  const cluster = await cellAfter(boot('a', 1, { count: 2, ...fields }));
  const entities = (await recordsOf(cluster)).flatMap(({ value }) => (value ? [JSON.parse(String(value))] : []));
  const move = { claim: 'c99', claimedAt: 0, host: 'h2', allocations: { h2: { VCPU: 1 } } };
  const moving = { ...entities.findLast(({ type }) => type === 'instance'), move };

  const { violations } = await auditOf(cluster, await withForgedCommit(cluster, [moving]));

  expect(violations).toMatchObject([
    { rule: 'move-budget', message: expect.stringContaining(`2 members of ${owner}`) },
  ]);
});
