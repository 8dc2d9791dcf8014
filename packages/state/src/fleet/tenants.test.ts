import { expect, test } from 'vitest';
import { Tenants } from './tenants.ts';

const settings = (tenant: string, parent?: string) => ({ type: 'tenant', tenant, parent }) as const;
const cores = (VCPU: number) => new Map([['VCPU', VCPU]]);

test('use is summed up the tree, whatever the order in which settings and use arrive', () => {
  const tenants = new Tenants();
  tenants.count({ tenant: 'child' }, 'placed', cores(2), 1);
  tenants.setSettings('child', settings('child', 'parent'));
  tenants.count({ tenant: 'parent' }, 'placed', cores(1), 1);
  tenants.setSettings('parent', { ...settings('parent'), quota: { VCPU: 1 } });
  expect(tenants.find('parent')?.amountOf('placed', 'VCPU')).toBe(3);
  expect(tenants.others.amountOf('placed', 'VCPU')).toBe(0);
  expect(tenants.borrowed).toBe(2);
});

test('a parent and a child may change places, although a compacted ledger shows a cycle on the way', () => {
  const tenants = new Tenants();
  tenants.setSettings('a', settings('a', 'b'));
  tenants.count({ tenant: 'b' }, 'placed', cores(2), 1);
  tenants.setSettings('b', settings('b', 'a'));
  tenants.setSettings('a', settings('a'));
  expect(tenants.find('b')?.lineage.map(({ name }) => name)).toEqual(['b', 'a']);
  expect(tenants.find('a')?.amountOf('placed', 'VCPU')).toBe(2);
});

test('a tenant that is not set is forgotten with its last workload', () => {
  const tenants = new Tenants();
  for (const delta of [1, -1]) tenants.count({ tenant: 'guest' }, 'placed', cores(2), delta);
  expect([...tenants.all(), ...tenants.others.children]).toEqual([]);
});
