import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { BERTH_COMMAND, parseLogLine, startService } from '../../deploy/local/service-process.ts';

export const HOST = { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 4 } };
export const BOOT = { type: 'boot', workload: 'web', resources: { VCPU: 3 } };

export const jsonLines = (...messages: unknown[]): string => messages.map((each) => JSON.stringify(each)).join('\n');
export const parseLines = (text: string): unknown[] => text.split('\n').map((line) => JSON.parse(line));

export function berth(commandArguments: string[], options: Pick<Options, 'cwd' | 'env' | 'input'> = {}) {
  return execa(process.execPath, [BERTH_COMMAND, ...commandArguments], { ...options, reject: false });
}

export async function folderWith(files: Record<string, string | Buffer> = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'berth-cli-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  return folder;
}

/** Starts a command that keeps running, and stops it at the end of the test. */
export function launch(commandArguments: [string, ...string[]], variables: Record<string, string> = {}) {
  const service = startService(commandArguments, { variables });
  onTestFinished(async () => void (await service.stop()));
  const lineWith = (text: string): Promise<string> =>
    vi.waitUntil(() => service.lines.find((line) => line.includes(text)), 50_000);
  return { ...service, lineWith };
}

/** Runs `berth up` on a free port. */
export async function up(variables: Record<string, string>, ...flags: string[]) {
  const service = launch(['up', ...flags], { BERTH_PORT: '0', ...variables });
  await service.ready;
  const url = String(parseLogLine(await service.lineWith('"ready"')).url);
  const call = async (path: string, init?: RequestInit) => JSON.parse(await (await fetch(url + path, init)).text());
  const post = (body: unknown) => call('/v1/messages', { method: 'POST', body: JSON.stringify(body) });
  return { ...service, url, get: call, post };
}

/** Starts an empty embedded cell, and returns functions that run operator commands against it. */
export async function emptyCell(variables: Record<string, string> = {}) {
  const cell = await up({ BERTH_DATA_DIR: await folderWith(), ...variables });
  const env = { BERTH_URL: cell.url };
  const pollOptions = { timeout: 50_000 };
  const run = (line: string, ...more: string[]) => berth([...line.split(' '), ...more], { env });
  /** Starts a command, and resolves once it has printed the text. */
  async function start(words: string[], text: string) {
    const ended = execa(process.execPath, [BERTH_COMMAND, ...words], { env, reject: false, all: true });
    onTestFinished(() => void ended.kill());
    let printed = '';
    ended.all.on('data', (chunk) => {
      printed += chunk;
    });
    await vi.waitUntil(() => printed.includes(text), pollOptions);
    return { ended };
  }
  const watch = (...words: string[]) => start(['watch', ...words], 'Watching');
  return { ...cell, pollOptions, run, start, watch };
}
