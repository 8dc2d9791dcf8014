import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Result } from '@berth/api';
import type { OutgoingRecord } from '@berth/transport';
import { expect, onTestFinished } from 'vitest';
import { served } from './served.ts';

export const storedFile = (name: string): string => join(import.meta.dirname, 'format-1', name);

export async function storedDataFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'berth-stored-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  await mkdir(join(folder, 'berth'));
  await writeFile(join(folder, 'berth', 'ledger.mdb'), gunzipSync(await readFile(storedFile('ledger.mdb.gz'))));
  return folder;
}

export async function storedLedger(): Promise<OutgoingRecord[]> {
  const lines = (await readFile(storedFile('ledger.tsv'), 'utf8')).split('\n').filter(Boolean);
  return lines
    .map((line) => line.split('\t'))
    .map(([key = '', value]) => ({ topic: 'ledger', key, value: value || null }));
}

/**
 * Checks that the gateway serves what the first release served, still deduplicates its request ids, and continues from
 * its usage and claim ids.
 */
export async function expectStoredCell(url: string, source: 'folder' | 'ledger'): Promise<void> {
  const expected = await readFile(storedFile(`${source}.served.jsonl`), 'utf8');
  await expect.poll(() => served(url), { timeout: 50_000 }).toMatchObject(JSON.parse(expected));
  const body = JSON.stringify([
    { type: 'boot', id: 'refused', workload: 'refused', resources: { VCPU: 99 } },
    { type: 'boot', workload: 'fits', resources: { SLOT: 2 } },
    { type: 'boot', workload: 'over', resources: { SLOT: 1 } },
  ]);
  const results = (await (await fetch(`${url}/v1/messages`, { method: 'POST', body })).json()) as Result[];
  expect(results).toMatchObject([{ status: 'refused', repeat: true }, { status: 'placed' }, { status: 'refused' }]);
  expect(expected).not.toContain(`"${results[1]?.placements?.[0]?.claim}"`);
}
