import { expect, test } from 'vitest';
import { WorkloadOrder } from './workload-order.ts';

const request = (type: string, partition: number, time: number, sentAt = time, key: string | null = 'w') => ({
  source: { partition, time, sentAt },
  record: { key: key && Buffer.from(key) },
  parsed: { ok: true, message: { type, workload: 'w' } },
  isActive: true,
});

function decideAll(requests) {
  const order = new WorkloadOrder();
  for (const each of requests) order.add('w', each);
  return requests.map(() => {
    const [next] = order.takeNext('w', requests[0]);
    order.remove('w', next);
    return next;
  });
}

test.for([
  ["the log's time, whatever the senders' clocks say", request('release', 1, 10, 9e6), request('boot', 0, 11, 0)],
  ["the senders' time within one millisecond of the log's", request('release', 1, 10, 8), request('boot', 0, 10, 9)],
  ['their types, if the times are equal', request('boot', 1, 10), request('release', 0, 10)],
  ["the sender's time, if they have no key", request('release', 1, 15, 8, null), request('boot', 0, 12, 9, null)],
  [
    "the log's time, if a sender without keys is far behind",
    request('boot', 1, 5000),
    request('move', 0, 7000, 1, null),
  ],
])('requests on two partitions are ordered by %s', ([, first, second]) => {
  expect([decideAll([first, second]), decideAll([second, first])]).toEqual([
    [first, second],
    [first, second],
  ]);
});

test('within a partition the offsets decide', () => {
  const requests = [request('release', 0, 20), request('boot', 0, 10)];
  expect(decideAll(requests)).toEqual(requests);
});

test("a request waits for an older one that is another scheduler's, but not for a newer one that was read first", () => {
  const order = new WorkloadOrder();
  const other = { ...request('update', 1, 20), isActive: false };
  const [older, newer] = [request('boot', 0, 10), request('release', 0, 30)];
  for (const each of [other, older, newer]) order.add('w', each);
  expect([order.takeNext('w', older), order.takeNext('w', newer)]).toEqual([[older], []]);
  order.remove('w', older);
  expect(order.takeNext('w', older)).toEqual([]);
  order.remove('w', other);
  expect(order.takeNext('w', other)).toEqual([newer]);
});

test('tenants that use one name wait for each other only around a request without a tenant', () => {
  const order = new WorkloadOrder();
  const [red, blue, any, green, grey] = ['red', 'blue', undefined, 'green', 'grey'].map((tenant, time) => ({
    ...request('boot', 0, time),
    parsed: { ok: true, message: { type: 'boot', workload: 'w', tenant } },
  }));
  const add = (pending) => {
    order.add('w', pending);
    return order.takeNext('w', pending);
  };
  const remove = (pending) => {
    order.remove('w', pending);
    return order.takeNext('w', pending);
  };
  expect([red, blue, any, green, grey].map(add)).toEqual([[red], [blue], [], [], []]);
  expect([red, blue, any].map(remove)).toEqual([[], [any], [green, grey]]);
});
