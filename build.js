// Builds dist/: the `berth` command with its lazily loaded chunks, the dashboard, the client library and its types.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execaNode } from 'execa';
import { buildDashboard } from './services/gateway/dashboard/build.js';

const root = import.meta.dirname;
const { dependencies } = JSON.parse(await readFile(`${root}/package.json`, 'utf8'));

const options = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies),
  logLevel: 'warning',
};

// zod is bundled, because loading its hundred files would take a third of a short command's time. It is still
// installed with Berth, for its licence and types.
const externalExceptZod = options.external.filter((name) => name !== 'zod');

// esbuild splits chunks by whole files, so a shared chunk with the in-memory log would also load the Kafka, Redis and
// LMDB drivers. `berth simulate` gets a bundle of its own instead, with only the code that it uses.
const separateSimulatorBundle = {
  name: 'separate-simulator-bundle',
  setup: ({ onResolve }) =>
    onResolve({ filter: /commands\/simulate\.ts$/ }, () => ({ path: './simulate.js', external: true })),
};

// Marks the files that an index.ts re-exports as free of side effects, so that esbuild drops the unused ones.
const dropUnusedExports = {
  name: 'drop-unused-exports',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\// }, ({ importer, resolveDir, path }) =>
      importer.endsWith('index.ts') ? { path: resolve(resolveDir, path), sideEffects: false } : undefined,
    ),
};

// The workspace packages aren't published, so their declarations are rewritten to refer to one another by path.
// Re-exports of the Kafka and Redis classes are dropped: no public type uses them, and they need the drivers' types.
async function emitDeclarations() {
  await execaNode(`${root}/node_modules/.bin/tsc`, ['-p', `${root}/tsconfig.types.json`]);
  const types = `${root}/dist/types`;
  for (const file of (await readdir(types, { recursive: true })).filter((name) => name.endsWith('.d.ts'))) {
    const pathTo = (specifier) =>
      relative(join(root, 'packages', dirname(file)), fileURLToPath(import.meta.resolve(specifier)));
    const text = (await readFile(join(types, file), 'utf8'))
      .replace(/(?<=['"])@berth\/[\w/-]+/g, pathTo)
      .replace(/^export .* from '\.\/(kafka|redis)\/.*\n/gm, '');
    await writeFile(join(types, file), text);
  }
}

await rm(`${root}/dist`, { recursive: true, force: true });
await Promise.all([
  buildDashboard(`${root}/dist/dashboard`, [dropUnusedExports]),
  build({
    ...options,
    entryPoints: { berth: 'packages/cli/src/main.ts' },
    splitting: true,
    external: externalExceptZod,
    plugins: [separateSimulatorBundle],
  }),
  build({
    ...options,
    entryPoints: { simulate: 'packages/cli/src/commands/simulate.ts' },
    external: externalExceptZod,
    plugins: [dropUnusedExports],
  }),
  build({
    ...options,
    outdir: 'dist/client',
    entryPoints: { index: 'packages/client/src/library.ts' },
    splitting: true,
    plugins: [dropUnusedExports],
  }),
  build({
    ...options,
    entryPoints: { 'body-worker': 'services/gateway/src/bodies/parse-body.ts' },
    external: externalExceptZod,
    plugins: [dropUnusedExports],
  }),
  emitDeclarations(),
  build({ ...options, entryPoints: { 'solver-worker': 'packages/solver/src/search/worker.ts' } }),
  build({ ...options, entryPoints: { 'lmdb-reader': 'packages/transport/src/memory-log/lmdb-reader.ts' } }),
]);
