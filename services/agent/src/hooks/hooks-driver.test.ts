import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { assigned, driverContext, itIsADriver } from '../driver/driver-suite.fixture.ts';
import { temporaryFolder } from '../system/system.fixture.ts';
import { findHooks, HooksDriver } from './hooks-driver.ts';

/** Each program notes its input. A file in `on` stands for a machine that is switched on, and has its state. */
const PREAMBLE = `#!/bin/sh
cd "$(dirname "$0")"; input=$(cat); printf '%s\\n' "$input" >"$(basename "$0").input"
uid=$(printf '%s' "$input" | sed -n 's/.*"uid":"\\([^"]*\\)".*/\\1/p')
`;
const PROGRAMS = {
  start: `case $input in
    *'"spec":"broken"'*) echo "the BMC says no" >&2; exit 1;;
    *'"spec":"ends"'*) echo finished >on/$uid;;
    *) echo running >on/$uid;;
  esac`,
  stop: 'rm -f on/$uid',
  list: 'for uid in $(ls on); do echo "{\\"uid\\": \\"$uid\\", \\"state\\": \\"$(cat on/$uid)\\"}"; done',
};

async function withPrograms(more: Record<string, string> = {}) {
  const programs = await temporaryFolder();
  await mkdir(`${programs}/on`);
  for (const [name, text] of Object.entries({ ...PROGRAMS, ...more }))
    await writeFile(`${programs}/${name}`, PREAMBLE + text, { mode: 0o755 });
  const newDriver = async () =>
    new HooksDriver({ host: 'h1', programs, folder: `${programs}/labels` }, findHooks(programs));
  const inputOf = async (name: string) => JSON.parse(await readFile(`${programs}/${name}.input`, 'utf8'));
  return { programs, newDriver, inputOf, driver: await newDriver(), context: driverContext() };
}

describe('the hooks driver', () => {
  itIsADriver(async () => {
    const { programs, newDriver } = await withPrograms();
    return {
      newDriver,
      specs: { runs: 'runs', ends: 'ends', broken: 'broken', why: /^start: the BMC says no$/ },
      runsOf: async ({ uid }) => (await readdir(`${programs}/on`)).filter((name) => name === uid),
      cutPower: ({ uid }) => rm(`${programs}/on/${uid}`),
    };
  });
});

it('gives each program its JSON', async () => {
  const { driver, context, inputOf } = await withPrograms({ move: PROGRAMS.start, resize: '', clean: '' });
  const instance = { ...assigned({ image: 'a"b' }, { tenant: 'acme' }), peers: ['h1'] };
  const { cell: _, ...label } = instance.label;
  const common = { ...label, name: expect.stringMatching(/^berth-web-0-[\da-f]{16}$/) };
  const allocations = { h1: { VCPU: 2 } };

  await driver.move?.(instance, 'h2', context);
  expect(await driver.update(instance.label, { ...instance, label: { ...instance.label, allocations } }, context)).toBe(
    true,
  );
  await driver.list(context);
  await driver.stop(instance.label, { graceMs: 1500, keepData: true }, context);
  await driver.clean?.('c1', context);

  expect(await inputOf('move')).toEqual({ ...common, spec: { image: 'a"b' }, peers: ['h1'], from: 'h2' });
  expect(await inputOf('resize')).toEqual({
    ...common,
    spec: { image: 'a"b' },
    allocations,
    before: label.allocations,
  });
  expect(await inputOf('list')).toEqual({ host: 'h1' });
  expect(await inputOf('stop')).toEqual({ ...common, graceSeconds: 2, keepData: true });
  expect(await inputOf('clean')).toEqual({ host: 'h1', claim: 'c1' });
});

it('without the optional programs, moves and resizes by a stop and a start', async () => {
  const { driver, context } = await withPrograms();
  const instance = assigned('runs');
  await driver.start(instance, context);
  expect([driver.move, driver.clean]).toEqual([undefined, undefined]);
  const larger = { ...instance, label: { ...instance.label, allocations: { h1: { VCPU: 9 } } } };
  expect(await driver.update(instance.label, larger, context)).toBe(false);
});

it('asks for an update of an instance whose start was cut short, after which it can finish', async () => {
  const { programs, driver, context } = await withPrograms({ start: `${PROGRAMS.start}; exit 1` });
  const instance = assigned('runs');
  const { label } = instance;
  await expect(driver.start(instance, context)).rejects.toThrow('ended with 1');
  expect(await driver.list(context)).toEqual([{ label, state: 'running', needsUpdate: true }]);
  await driver.update(label, instance, context);
  await writeFile(`${programs}/on/${label.uid}`, 'finished');
  expect(await driver.list(context)).toEqual([{ label, state: 'finished' }]);
});

it('ignores what the list has that the agent did not start', async () => {
  const { programs, driver, context } = await withPrograms();
  const instance = assigned('runs');
  await driver.start(instance, context);
  await writeFile(`${programs}/on/another`, 'running');
  expect(await driver.list(context)).toEqual([{ label: instance.label, state: 'running' }]);
});

it.each([
  ['echo "no answer from the BMC" >&2; exit 1', /list: no answer from the BMC/],
  ['echo "Usage: ipmitool"', /the output of list.*Usage/],
  [`echo '[{"uid": "a", "state": "on"}]'`, /the output of list.*state/],
])('does not take a list that fails for an empty one: %s', async (list, cause) => {
  const { driver, context } = await withPrograms({ list });
  await driver.start(assigned('runs'), context);
  await expect(driver.list(context)).rejects.toThrow(cause);
});

it('names a program that is missing', async () => {
  const { programs } = await withPrograms();
  await rm(`${programs}/stop`);
  expect(() => findHooks(programs)).toThrow(/--hooks must be a folder.*\/stop/);
});
