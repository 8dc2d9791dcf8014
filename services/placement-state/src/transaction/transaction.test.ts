import { StateStore } from '@berth/state';
import { expect, test } from 'vitest';
import { Transaction } from './transaction.ts';

const place = (claim: string, host = 'h1') => ({ claim, host, allocations: { [host]: { VCPU: 1 } }, claimedAt: 0 });
const instanceAt = (instance: number, fields: object) => ({ type: 'instance', workload: 'web', instance, ...fields });

function withOneInstance(): Transaction {
  const transaction = new Transaction(
    new StateStore(),
    0,
    () => {},
    () => false,
  );
  transaction.put(instanceAt(0, place(transaction.nextClaimId())));
  return transaction;
}

test('an instance keeps its claim ids through a move', () => {
  const transaction = withOneInstance();
  const move = place(transaction.nextClaimId(), 'h2');
  transaction.put(instanceAt(0, { ...place('c1'), move }));
  transaction.put(instanceAt(0, move));
  expect(transaction.fleet.entity('web', 0)).toMatchObject({ claim: 'c2', host: 'h2' });
});

test.for([
  ['of another instance', instanceAt(1, place('c1'))],
  ['that was never issued', instanceAt(0, { ...place('c1'), move: place('c2', 'h2') })],
])('an instance may not take a claim id %s', ([, instance]) => {
  expect(() => withOneInstance().put(instance)).toThrow('is used twice, or was never issued');
});
