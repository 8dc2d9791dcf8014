import { hash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const { version } = createRequire(import.meta.url)('ts-blank-space/package.json');
const CACHE = join(import.meta.dirname, '../../node_modules/.cache', `ts-blank-space-${version}`);

export async function load(url, context, nextLoad) {
  if (!url.endsWith('.ts')) return nextLoad(url, context);
  return { format: 'module', shortCircuit: true, source: await withoutTypes(readFileSync(new URL(url), 'utf8')) };
}

async function withoutTypes(source) {
  const cached = join(CACHE, hash('sha256', source));
  if (existsSync(cached)) return readFileSync(cached, 'utf8');
  const { default: strip } = await import('ts-blank-space');
  const stripped = strip(source);
  // Another process must never read half of the file.
  const temporary = `${cached}.${randomUUID()}`;
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(temporary, stripped);
  renameSync(temporary, cached);
  return stripped;
}
