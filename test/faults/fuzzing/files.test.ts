import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FatalError } from '@berth/base';
import { FileError, readMessageFile } from '@berth/base/files';
import { readScenario } from '@berth/simulator';
import { readBackupFile } from '@berth/state/backup';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { settingsOf } from '../../../packages/base/src/service/settings.fixture.ts';
import { readTokens } from '../../../packages/base/src/service/tokens-file.ts';
import { prepareMessage } from '../../../packages/client/src/transport/outgoing.ts';
import { parseMachineSettings } from '../../../services/compute-reporter/src/machine/settings-file.ts';
import { parseDeclarations } from '../../../services/compute-reporter/src/reports/declarations.ts';
import { providerFileSource } from '../../../services/compute-reporter/src/reports/source.ts';
import { folderWith } from '../../cli/berth.fixture.ts';
import { Rng } from '../../harness/rng.ts';
import { storedFile } from '../../stored/stored.fixture.ts';
import { corrupt, mutate } from './mutate.ts';

const times = (length: number, make: (index: number) => string): string[] =>
  Array.from({ length }, (_, index) => make(index));

/** Each reader does everything that its CLI command does before sending. */
const READERS: Record<string, (path: string) => Promise<unknown>> = {
  scenario: async (path) =>
    (await readScenario([path])).map(
      (step) => 'messages' in step && step.messages.map(({ message }) => prepareMessage(message, () => 'id')),
    ),
  providers: async (path) => parseDeclarations((await providerFileSource(() => readMessageFile(path))()).rawReports),
  settings: async (path) => parseMachineSettings((await readMessageFile(path))[0]?.value),
};

const SAMPLES: Record<string, unknown[]> = {
  scenario: [
    { type: 'boot', workload: 'a', resources: { VCPU: 1 }, expect: { status: 'placed' } },
    { type: 'batch', boots: [{ workload: 'b', expect: { status: 'invalid' } }] },
    { type: 'sim.batch', messages: [{ type: 'release', workload: 'a' }] },
    { type: 'sim.advance', seconds: 60 },
    { type: 'sim.expect', hosts: { a: ['h1'] } },
  ],
  providers: [
    { provider: 'node', baremetal: 'gold', needsCleaning: true, topology: { rack: 'r1' } },
    {
      provider: 'h1',
      inventory: { VCPU: { total: 4 } },
      children: [{ provider: 'gpu', capabilities: ['a:b'] }],
    },
    { type: 'provider.capabilities', provider: 'h1', source: 's', capabilities: ['disk:ssd'] },
  ],
  settings: [
    {
      topology: { rack: 'r1' },
      capabilities: ['disk:ssd'],
      reserved: { VCPU: 1 },
      pools: [{ name: 'p', path: '/p' }],
    },
  ],
};

const FORMATS: Array<(items: unknown[]) => string> = [
  (items) => stringify(items),
  (items) => items.map((item) => stringify(item)).join('---\n'),
  (items) => JSON.stringify(items, null, '\t'),
  (items) => items.map((item) => JSON.stringify(item)).join('\n'),
];

/**
 * Returns the error message, or undefined if the file was read. A TypeError or the like would be a bug, and fails the
 * test.
 */
async function refusalOf(reader: string, path: string): Promise<string | undefined> {
  try {
    await READERS[reader]?.(path);
    return undefined;
  } catch (error) {
    const allowed = reader === 'scenario' ? [FileError] : [FileError, Error];
    expect(allowed, `${(error as Error).stack}`).toContain((error as Error).constructor);
    return (error as Error).message;
  }
}

test.for(Object.keys(READERS))('a mutated %s file is read, or refused with a short message', async (reader) => {
  const [rng, path] = [new Rng(1), join(await folderWith(), 'file')];
  const samples = SAMPLES[reader] ?? [];
  const outcomes = new Set<boolean>();
  for (let round = 0; round < 250; round++) {
    const text = rng.pick(FORMATS)(rng.chance(0.5) ? samples : (mutate(samples, samples, rng) as unknown[]));
    await writeFile(path, rng.chance(0.6) ? corrupt(text, rng) : text);
    const refusal = await refusalOf(reader, path);
    expect(refusal ?? 'read', await readFile(path, 'utf8')).toMatch(/^.{4,1500}$/s);
    outcomes.add(refusal === undefined);
  }
  expect(outcomes.size).toBe(2);
});

test.for(Object.keys(READERS))('a %s file reads the same in every format and line-ending style', async (reader) => {
  const path = join(await folderWith(), 'file');
  const variants: Array<(text: string) => string> = [
    (text) => text,
    (text) => `\ufeff${text}`,
    (text) => `${text.replaceAll('\n', '\r\n')}\r\n\r\n`,
    (text) => `# größe\n\n${text.replaceAll('\n', '  \n')}`,
  ];
  for (const text of FORMATS.flatMap((format) => variants.map((vary) => vary(format(SAMPLES[reader] ?? []))))) {
    await writeFile(path, text);
    expect((await readMessageFile(path)).map(({ value }) => value)).toEqual(SAMPLES[reader]);
    expect(await refusalOf(reader, path)).toBeUndefined();
  }
});

test.for<[string, () => string, RegExp]>([
  ['aliases of aliases', () => ['- &a0 [x]', ...times(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)].join('\n'), /alias/],
  ['aliases of nothing', () => ['- &a0 []', ...times(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)].join('\n'), /alias/],
  [
    'merges of merges',
    () => ['- &a0 {a: 1}', ...times(40, (n) => `- &a${n + 1} {<<: [*a${n}, *a${n}]}`)].join('\n'),
    /alias/,
  ],
  ['aliases of a long text', () => `- {a: &a ${'x'.repeat(500_000)}, spec: [${times(5000, () => '*a')}]}`, /alias/],
  ['an alias inside its own anchor', () => '- &a {<<: *a, spec: [*a, *a]}', /alias/],
  ['deeply nested lists', () => `- ${'['.repeat(50_000)}${']'.repeat(50_000)}`, /deep/],
  ['deeply nested blocks', () => `${'- '.repeat(50_000)}x`, /deep/],
  ['lists that never close', () => '['.repeat(1_000_000), /deep/],
])('a file of %s is refused by each reader', async ([, content, message]) => {
  const path = join(await folderWith({ file: content() }), 'file');
  for (const reader of Object.keys(READERS)) expect(await refusalOf(reader, path)).toMatch(message);
});

test('a mutated tokens file is read, or refused without revealing any token', async () => {
  const [rng, tokensFile] = [new Rng(1), join(await folderWith(), 'file')];
  const samples = [
    { token: 'SECRET-1-SECRET-SECRET', role: 'caller', tenant: 'acme', maxPriority: 1 },
    { token: 'SECRET-2-SECRET-SECRET', role: 'agent', providers: ['h1'] },
  ];
  const refusals: unknown[] = [];
  for (let round = 0; round < 250; round++) {
    const text = rng.pick(FORMATS)(mutate(samples, samples, rng) as unknown[]);
    await writeFile(tokensFile, rng.chance(0.6) ? corrupt(text, rng) : text);
    await readTokens(settingsOf({ tokensFile })).catch((error) => refusals.push(error));
  }
  expect(refusals.length).toBeGreaterThan(100);
  expect(refusals.filter((error) => !(error instanceof FatalError) || /SECR/.test(error.message))).toEqual([]);
});

test('a corrupt backup is refused, unless it still holds the same state', async () => {
  const [rng, path, original] = [new Rng(1), join(await folderWith(), 'file'), storedFile('backup.jsonl')];
  const [text, state] = [await readFile(original, 'utf8'), await readBackupFile(original)];
  for (let round = 0; round < 250; round++) {
    await writeFile(path, corrupt(text, rng));
    await readBackupFile(path).then(
      (read) => expect(read).toEqual(state),
      (error) => expect(error).toBeInstanceOf(FatalError),
    );
  }
});
