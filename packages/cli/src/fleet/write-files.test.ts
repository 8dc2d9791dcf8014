import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellWith } from './cell.fixture.ts';
import { fleetYaml, hostSheet } from './write-files.ts';

const HOSTS = ['h1', '=SUM(A1)', '007', 'a, "b"', ' é ', "'x", '# y', '__proto__', 'no', 'Total', 'type: z'];
const names = fc.constantFrom('a', 'b c', '-1', 'd;e', '1e3', 'true', 'none', '#N/A');
const capabilities = fc.subarray(['disk:ssd', 'gpu:model:a 1', '@x:y']);
const size = fc.constantFrom(0, 1, 1000, 1536, 262_144);
const some = <Shape extends object>(shape: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> }) =>
  fc.record(shape, { requiredKeys: [], noNullPrototype: true });

const provider = fc.constantFrom(...HOSTS);
const record = fc.oneof(
  { weight: 5, arbitrary: size },
  { weight: 1, arbitrary: fc.constant({ total: 2048, reserved: 512, allocationRatio: 1.5 }) },
);
const inventory = fc
  .tuple(
    provider,
    fc.nat(2),
    capabilities,
    some({
      inventory: some({ VCPU: fc.nat(64), MEMORY_MB: record, DISK_GB: size, FPGA: fc.nat(2) }),
      capabilities,
      topology: some({ rack: names, Hall: names }),
      ttlSeconds: fc.constant(90),
    }),
    fc.constantFrom('host', 'host', 'host', 'pool', 'metal'),
  )
  .map(([name, gpus, ofGpus, fields, kind]) => ({
    type: 'provider.inventory',
    provider: name,
    ...fields,
    ...(kind === 'host' && {
      children: Array.from({ length: gpus }, (_, index) => ({
        provider: `${name}/gpu${index}`,
        inventory: { GPU_MILLI: 1000 },
        capabilities: ofGpus,
      })),
    }),
    ...(kind === 'pool' && { shared: true }),
    ...(kind === 'metal' && { inventory: undefined, baremetal: 'gold' }),
  }));
const typed = (type: string, ...parts: Array<fc.Arbitrary<object>>) =>
  fc.tuple(...parts).map((all): object => Object.assign({ type }, ...all));
const message = fc.oneof(
  inventory,
  inventory,
  typed(
    'provider.set',
    fc.record({ provider }),
    some({ status: fc.constantFrom('enabled', 'disabled'), reason: names, capabilities }),
  ),
  typed('provider.capabilities', fc.record({ provider, source: fc.constantFrom('agent', 'net'), capabilities })),
  typed(
    'aggregate.set',
    fc.record({ aggregate: names }),
    some({
      providers: fc.subarray(HOSTS),
      capabilities,
      metadata: some({ isolated: fc.boolean(), availability_zone: names, note: names }),
    }),
  ),
  typed(
    'tenant.set',
    fc.record({ tenant: names }),
    some({ parent: names, weight: fc.constantFrom(1, 2.5), limit: some({ MEMORY_MB: size }) }),
  ),
  typed(
    'policy.set',
    fc.record({
      policy: some({
        newProviders: fc.constant('disabled'),
        autoRebalance: fc.boolean(),
        costs: some({ near: size, load: size }),
        spare: some({ level: fc.constant('rack'), count: fc.constant(2) }),
        topologyLevels: fc.subarray(['rack', 'Hall']),
      }),
    }),
  ),
);
const fleets = fc.array(message, { maxLength: 25, size: 'max' });

/** What the scheduler goes by, as the cell shows it and not as an export does. */
async function providersOf({ cluster }: Awaited<ReturnType<typeof cellWith>>): Promise<unknown[]> {
  return (await cluster.providers()).map((document) =>
    JSON.parse(JSON.stringify(document, (key, value) => (key === 'revision' || key === 'since' ? undefined : value))),
  );
}

test('an export differs from its cell in nothing, and makes an empty cell or any other the same', async () => {
  const property = fc.asyncProperty(fleets, fleets, async (messages, otherMessages) => {
    const [cell, other, copy, fromSheet] = [
      await cellWith(...messages),
      await cellWith(...otherMessages),
      await cellWith(),
      await cellWith(),
    ];
    const [yaml, sheet] = [fleetYaml(await cell.fleet()), hostSheet(await cell.fleet())];
    const [files, sheets] = [{ 'f.yaml': yaml }, { 'f.csv': sheet.text.replace('\ufeff', '') }];
    for (const each of [files, sheets]) expect(await cell.diff(each)).toMatchObject({ changes: [], errors: [] });
    expect(sheet.text).not.toMatch(/(^|,)"?[=+@-]/m);

    await copy.apply(files);
    expect(fleetYaml(await copy.fleet())).toBe(yaml);
    expect(await providersOf(copy)).toEqual(await providersOf(cell));
    const otherFiles = { 'f.yaml': fleetYaml(await other.fleet()) };
    await copy.apply(otherFiles, { prune: true });
    expect((await copy.diff(otherFiles, { prune: true })).changes).toEqual([]);

    if (sheet.withoutSizes.length === 0) {
      await fromSheet.apply({ ...sheets, p: [{ type: 'policy.set', policy: (await cell.fleet()).settings }] });
      expect(hostSheet(await fromSheet.fleet())).toEqual(sheet);
    }
    for (const { cluster } of [cell, other, copy, fromSheet]) await cluster.stop();
  });
  await fc.assert(property, { seed: 1, numRuns: 30, endOnFailure: true });
});
