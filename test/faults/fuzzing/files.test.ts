import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readBackupFile } from '@berth/backup';
import { FatalError } from '@berth/runtime';
import { FileError, readMessageFile, readScenario } from '@berth/simulator';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { settingsOf } from '../../../packages/cli/src/settings.fixture.ts';
import { readTokens } from '../../../packages/cli/src/tokens-file.ts';
import { prepare } from '../../../packages/client/src/outgoing.ts';
import { declarationsOf } from '../../../services/compute-reporter/src/declarations.ts';
import { listedProviders } from '../../../services/compute-reporter/src/listed-providers.ts';
import { parseSettings } from '../../../services/compute-reporter/src/machine/settings.ts';
import { folderWith } from '../../cli/berth.fixture.ts';
import { Dice } from '../../peers/dice.ts';
import { storedFile } from '../../stored/stored.fixture.ts';
import { corrupt, mangle } from './mangle.ts';

const times = (length: number, make: (index: number) => string): string[] =>
  Array.from({ length }, (_, index) => make(index));

/** Each goes as far as its command does before it sends anything. */
const READERS: Record<string, (path: string) => Promise<unknown>> = {
  scenario: async (path) =>
    (await readScenario([path])).map(
      (step) => 'sendings' in step && step.sendings.map(({ message }) => prepare(message, () => 'id')),
    ),
  providers: async (path) => declarationsOf((await listedProviders(() => readMessageFile(path))()).drafts),
  settings: async (path) => parseSettings((await readMessageFile(path))[0]?.value),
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

/** Undefined if it was read. A defect shows as an error of one of the language's own classes. */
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

test.for(Object.keys(READERS))('a mangled %s file is read, or refused in a few words', async (reader) => {
  const [dice, path] = [new Dice(1), join(await folderWith(), 'file')];
  const samples = SAMPLES[reader] ?? [];
  const outcomes = new Set<boolean>();
  for (let turn = 0; turn < 250; turn++) {
    const text = dice.pick(FORMATS)(
      dice.chance(0.5) ? samples : (mangle(samples, samples, dice) as unknown[]),
    );
    await writeFile(path, dice.chance(0.6) ? corrupt(text, dice) : text);
    const refusal = await refusalOf(reader, path);
    expect(refusal ?? 'read', await readFile(path, 'utf8')).toMatch(/^.{4,1500}$/s);
    outcomes.add(refusal === undefined);
  }
  expect(outcomes.size).toBe(2);
});

test.for(Object.keys(READERS))('a %s file reads the same in each ordinary variant', async (reader) => {
  const path = join(await folderWith(), 'file');
  const variants: Array<(text: string) => string> = [
    (text) => text,
    (text) => `\ufeff${text}`,
    (text) => `${text.replaceAll('\n', '\r\n')}\r\n\r\n`,
    (text) => `# größe\n\n${text.replaceAll('\n', '  \n')}`,
  ];
  for (const text of FORMATS.flatMap((format) =>
    variants.map((vary) => vary(format(SAMPLES[reader] ?? []))),
  )) {
    await writeFile(path, text);
    expect((await readMessageFile(path)).map(({ value }) => value)).toEqual(SAMPLES[reader]);
    expect(await refusalOf(reader, path)).toBeUndefined();
  }
});

test.for<[string, () => string, RegExp]>([
  [
    'aliases of aliases',
    () => ['- &a0 [x]', ...times(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)].join('\n'),
    /alias/,
  ],
  [
    'aliases of nothing',
    () => ['- &a0 []', ...times(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)].join('\n'),
    /alias/,
  ],
  [
    'merges of merges',
    () => ['- &a0 {a: 1}', ...times(40, (n) => `- &a${n + 1} {<<: [*a${n}, *a${n}]}`)].join('\n'),
    /alias/,
  ],
  [
    'aliases of a long text',
    () => `- {a: &a ${'x'.repeat(500_000)}, spec: [${times(5000, () => '*a')}]}`,
    /alias/,
  ],
  ['an alias inside its own anchor', () => '- &a {<<: *a, spec: [*a, *a]}', /alias/],
  ['deeply nested lists', () => `- ${'['.repeat(50_000)}${']'.repeat(50_000)}`, /deep/],
  ['deeply nested blocks', () => `${'- '.repeat(50_000)}x`, /deep/],
  ['lists that never close', () => '['.repeat(1_000_000), /deep/],
])('a file of %s is refused by each reader', async ([, content, words]) => {
  const path = join(await folderWith({ file: content() }), 'file');
  for (const reader of Object.keys(READERS)) expect(await refusalOf(reader, path)).toMatch(words);
});

test('a mangled tokens file is read, or refused without a word of any token', async () => {
  const [dice, tokensFile] = [new Dice(1), join(await folderWith(), 'file')];
  const samples = [
    { token: 'SECRET-1-SECRET-SECRET', role: 'caller', tenant: 'acme', maxPriority: 1 },
    { token: 'SECRET-2-SECRET-SECRET', role: 'agent', providers: ['h1'] },
  ];
  const refusals: unknown[] = [];
  for (let turn = 0; turn < 250; turn++) {
    const text = dice.pick(FORMATS)(mangle(samples, samples, dice) as unknown[]);
    await writeFile(tokensFile, dice.chance(0.6) ? corrupt(text, dice) : text);
    await readTokens(settingsOf({ tokensFile })).catch((error) => refusals.push(error));
  }
  expect(refusals.length).toBeGreaterThan(100);
  expect(refusals.filter((error) => !(error instanceof FatalError) || /SECR/.test(error.message))).toEqual(
    [],
  );
});

test('a corrupt backup is refused, unless it still holds the same state', async () => {
  const [dice, path, sound] = [new Dice(1), join(await folderWith(), 'file'), storedFile('backup.jsonl')];
  const [text, state] = [await readFile(sound, 'utf8'), await readBackupFile(sound)];
  for (let turn = 0; turn < 250; turn++) {
    await writeFile(path, corrupt(text, dice));
    await readBackupFile(path).then(
      (read) => expect(read).toEqual(state),
      (error) => expect(error).toBeInstanceOf(FatalError),
    );
  }
});
