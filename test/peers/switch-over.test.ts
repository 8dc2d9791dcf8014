import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { canonicalJson } from '@berth/api';
import { exportPlacement, importPlacement } from '@berth/openstack';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { startPlacementApi } from '../openstack/placement-api.fixture.ts';
import { createFleet, uuidOf } from './fleet.ts';
import { type PlacementServer, servePlacement } from './placement-server.ts';
import { AGGREGATES, randomFleet, TRAITS } from './random-fleet.ts';
import { allocateRandomly } from './random-usage.ts';
import { SEED } from './seed.ts';

const SITES = 3;
const PROJECTS = ['acme', 'globex'];
const RUN_SQL = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())';

type Inventories = Record<string, Record<string, number>>;
type Listing = { resource_providers: Array<{ uuid: string; name: string; generation: number }> };

test.for(Array.from({ length: SITES }, (_, index) => SITES * SEED + index))(
  'a random site moves from Placement to Berth and back (seed %i)',
  async (seed) => {
    const rng = new Rng(seed);
    const [first, last] = [await startPlacement(), await startPlacement()];
    await createFleet(first, randomFleet(rng));
    await allocateRandomly(first, rng);
    await writeRandomly(first, 'before', rng);

    const { cluster, ok, placementUrl } = await startPlacementApi();
    const berth: PlacementServer = { url: placementUrl as string, token: 'admin', call: ok };
    const { messages, notes } = await importPlacement(first);
    expect(notes).toEqual([]);
    for await (const result of cluster.send(messages)) expect(result.reason).toBeUndefined();
    expect(await readAll(berth)).toEqual(await readAll(first));

    await writeRandomly(berth, 'after', rng);
    const { generationSql, ...result } = await exportPlacement(berth, last);
    expect(result.notes).toEqual([]);
    const answers = await readAll(berth);
    expect(withoutGenerations(await readAll(last))).toEqual(withoutGenerations(answers));
    await expect(exportPlacement(first, last)).rejects.toThrow('must be empty');

    await execa('python3', ['-c', RUN_SQL, last.database], { input: generationSql.join('\n') });
    const raised = generationsIn(await readAll(last));
    expect([...generationsIn(answers)].filter(([path, value]) => !((raised.get(path) ?? -1) >= value))).toEqual([]);
    console.log(`seed ${seed}: ${result.providers} providers, ${result.consumers} consumers, ${answers.size} GETs`);
  },
);

async function startPlacement(): Promise<PlacementServer & { database: string }> {
  const folder = await mkdtemp(join(tmpdir(), 'berth-switch-over-'));
  const database = join(folder, 'placement.sqlite');
  const placement = await servePlacement({ url: `sqlite:///${database}` });
  onTestFinished(() => placement.stop().then(() => rm(folder, { recursive: true })));
  return { ...placement, database };
}

/** Adds consumers anywhere, some without a type, and then shrinks inventories under them, and reshapes the trees. */
async function writeRandomly(placement: PlacementServer, label: string, rng: Rng): Promise<void> {
  const { call } = placement;
  const { resource_providers: listed } = await call<Listing>('GET', '/resource_providers');
  const providers = rng.shuffle(listed.sort((a, b) => a.name.localeCompare(b.name))).slice(0, 12);
  const replace = async (uuid: string, aspect: string, value: unknown): Promise<void> => {
    const { generation } = await call<{ generation: number }>('GET', `/resource_providers/${uuid}`);
    const body = { [aspect]: value, resource_provider_generation: generation };
    await call('PUT', `/resource_providers/${uuid}/${aspect}`, body);
  };
  const name = `CUSTOM_${label.toUpperCase()}`;
  for (const path of [`/traits/${name}`, `/resource_classes/${name}`])
    for (const suffix of ['', '_UNUSED']) await call('PUT', path + suffix);
  const setClass = async (uuid: string, inventory: object): Promise<void> => {
    const { inventories } = await call<{ inventories: Inventories }>('GET', `/resource_providers/${uuid}/inventories`);
    await replace(uuid, 'inventories', { ...inventories, [name]: inventory });
  };
  for (const { uuid } of providers) await setClass(uuid, { total: 1000, allocation_ratio: 1.15 });
  for (let index = 0; index < 24; index++) {
    const held = rng.times(1, 3, () => [rng.pick(providers).uuid, { resources: { [name]: rng.between(1, 9) } }]);
    const consumer = uuidOf(`${label}${rng.between(0, 15)}`);
    const present = await call<{ consumer_generation?: number }>('GET', `/allocations/${consumer}`);
    const consumer_type = rng.pick(['INSTANCE', 'MIGRATION', undefined]);
    const response = await fetch(`${placement.url}/allocations/${consumer}`, {
      method: 'PUT',
      headers: {
        'x-auth-token': placement.token,
        'content-type': 'application/json',
        'openstack-api-version': `placement 1.${consumer_type ? 38 : 28}`,
      },
      body: JSON.stringify({
        allocations: Object.fromEntries(held),
        project_id: rng.pick(PROJECTS),
        user_id: rng.pick(['ann', 'bob']),
        consumer_generation: present.consumer_generation ?? null,
        consumer_type,
      }),
    });
    expect(response.status, await response.text()).toBe(204);
  }
  const misfits = [
    { total: 1 },
    { total: 99, step_size: 10 },
    { total: 9, reserved: 9 },
    { total: 9, allocation_ratio: 0 },
  ];
  for (const { uuid } of rng.subset(providers, 0.7)) await setClass(uuid, rng.pick(misfits));
  for (const { uuid } of rng.subset(providers, 0.3)) await replace(uuid, 'traits', [name, ...rng.subset(TRAITS, 0.5)]);
  for (const { uuid } of rng.subset(providers, 0.3)) await replace(uuid, 'aggregates', rng.subset(AGGREGATES, 0.5));
  const parent = uuidOf(label);
  await call('POST', '/resource_providers', { uuid: parent, name: label });
  for (const { uuid, name: former } of providers.slice(0, 3)) {
    const body = { name: `${former} ${label}`, parent_provider_uuid: rng.pick([parent, null]) };
    await call('PUT', `/resource_providers/${uuid}`, body);
  }
}

/** The answers to every GET that shows stored data, by path. Placement promises no order, so lists are sorted. */
async function readAll({ call }: PlacementServer): Promise<Map<string, unknown>> {
  const answers = new Map<string, unknown>();
  const paths = new Set(['/traits', '/resource_classes', ...PROJECTS.map((each) => `/usages?project_id=${each}`)]);
  for (const { uuid } of (await call<Listing>('GET', '/resource_providers')).resource_providers)
    for (const aspect of ['', '/inventories', '/traits', '/aggregates', '/usages', '/allocations'])
      paths.add(`/resource_providers/${uuid}${aspect}`);
  const sorted = (_: string, value: unknown): unknown =>
    Array.isArray(value) ? value.map(canonicalJson).sort() : value;
  for (const path of paths) {
    const answer = await call<{ allocations?: object }>('GET', path);
    answers.set(path, JSON.parse(JSON.stringify(answer), sorted));
    if (path.endsWith('/allocations'))
      for (const consumer of Object.keys(answer.allocations ?? {})) paths.add(`/allocations/${consumer}`);
  }
  return answers;
}

function withoutGenerations(answers: ReadonlyMap<string, unknown>): unknown {
  const text = JSON.stringify(Object.fromEntries(answers));
  return JSON.parse(text, (key, value) => (key.endsWith('generation') ? undefined : value));
}

function generationsIn(answers: ReadonlyMap<string, unknown>): Map<string, number> {
  const generations = new Map<string, number>();
  for (const [path, answer] of answers as Map<string, Record<string, number | undefined>>) {
    const generation = answer.generation ?? answer.consumer_generation;
    if (generation !== undefined) generations.set(path, generation);
  }
  return generations;
}
