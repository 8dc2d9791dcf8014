// Sends the same random calls to Placement and to Berth's Placement API, and compares every answer and the whole state.
import { audit } from '@berth/audit';
import { expect, it } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { startPlacementApi } from '../openstack/placement-api.fixture.ts';
import { type Call, type Known, randomCall } from './api-calls.ts';
import { uuidOf } from './fleet.ts';
import { withPlacement } from './placement-server.ts';
import { SEED } from './seed.ts';

const RUNS = 3;
const CALLS = 1000;
const CONSUMERS = 6;
const HEADERS = ['openstack-api-version', 'cache-control', 'allow'];

async function send(url: string, { method, path, version, body }: Omit<Call, 'kind'>) {
  const response = await fetch(url + path, {
    method,
    headers: {
      'x-auth-token': 'admin',
      'x-roles': 'admin,service',
      'openstack-api-version': `placement 1.${version}`,
      'content-type': 'application/json',
    },
    body: JSON.stringify(body),
  });
  // No list in these answers has a promised order.
  const document = JSON.parse((await response.text()) || 'null', (_, value) =>
    Array.isArray(value) ? value.toSorted((a, b) => sortKeyOf(a).localeCompare(sortKeyOf(b))) : value,
  );
  const { status, headers } = response;
  const [error] = document?.errors ?? [];
  return {
    status,
    headers: Object.fromEntries(HEADERS.map((name) => [name, headers.get(name)])),
    // Placement leaves it out of some errors.
    vary: error ? undefined : headers.get('vary'),
    location: headers.get('location')?.replace(url, ''),
    body: error ? { title: error.title, code: error.code } : document,
  };
}

function sortKeyOf(item: { uuid?: string; rel?: string; name?: string }): string {
  return item.uuid ?? item.rel ?? item.name ?? String(item);
}

it('answers random calls as Placement does', async () => {
  const counts = new Map<string, { accepted: number; refused: number }>();
  for (let run = 0; run < RUNS; run++) {
    const rng = new Rng(SEED * 1000 + run);
    const berth = await startPlacementApi();
    await withPlacement(async (placement) => {
      const history: string[] = [];
      const compare = async (call: Omit<Call, 'kind'>) => {
        const [theirs, ours] = await Promise.all([send(placement.url, call), send(berth.placementUrl as string, call)]);
        expect(ours, `run ${run}: ${JSON.stringify(call)} after\n${history.slice(-3).join('\n')}`).toEqual(theirs);
        return theirs;
      };
      const read = async (path: string) => (await compare({ method: 'GET', path, version: 39 })).body;
      let made = 0;
      const newConsumer = (): string => uuidOf(`consumer-${made++}`);
      const known: Known = {
        providers: new Map(),
        consumers: new Map(),
        consumerUuids: Array.from({ length: CONSUMERS }, newConsumer),
      };
      for (let index = 0; index < CALLS; index++) {
        const call = randomCall(rng, known);
        const { status } = await compare(call);
        history.push(`${JSON.stringify(call)}: ${status}`);
        const count = counts.get(`${call.method} ${call.kind}`) ?? { accepted: 0, refused: 0 };
        count[status < 300 ? 'accepted' : 'refused'] += 1;
        counts.set(`${call.method} ${call.kind}`, count);
        if (call.method === 'GET') continue;

        known.providers.clear();
        for (const { uuid, generation } of (await read('/resource_providers')).resource_providers) {
          const isNamed = status < 300 && JSON.stringify(call).includes(uuid);
          const parts = isNamed ? ['usages', 'inventories', 'traits', 'aggregates', 'allocations'] : ['usages'];
          const [{ usages }] = await Promise.all(parts.map((part) => read(`/resource_providers/${uuid}/${part}`)));
          known.providers.set(uuid, { generation, classes: Object.keys(usages).sort() });
        }
        for (const [slot, uuid] of known.consumerUuids.entries()) {
          if (!JSON.stringify(call).includes(uuid)) continue;
          const { consumer_generation: generation } = await read(`/allocations/${uuid}`);
          // Placement may keep an invisible consumer that has no allocations, and then refuses the generation null.
          if (generation === undefined) known.consumerUuids[slot] = newConsumer();
          else known.consumers.set(uuid, generation);
        }
      }
    });
    expect((await audit(berth.cluster.log, berth.cluster.view, berth.context.signal)).violations).toEqual([]);
  }
  console.table(Object.fromEntries([...counts].sort()));
  for (const [kind, { accepted }] of counts) expect(accepted, kind).toBeGreaterThan(0);
});
