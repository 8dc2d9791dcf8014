// Bundles the workspace packages into dist/berth.js, and the files that its commands load when they run.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { execaNode } from 'execa';
import { buildDashboard } from './packages/dashboard/build.js';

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

// Loading zod's hundred files would be a third of a command's time. It is still installed, with its licence and types.
const apartFromZod = options.external.filter((name) => name !== 'zod');

// Splitting goes by whole files, so a chunk with the in-process log would bring the Kafka, Redis and LMDB
// drivers along. The simulator is bundled apart instead, without what it doesn't use of each package.
const simulatorApart = {
  name: 'simulator-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /commands\/simulate\.ts$/ }, () => ({ path: './simulate.js', external: true })),
};
const dropUnusedExports = {
  name: 'drop-unused-exports',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\// }, ({ importer, resolveDir, path }) =>
      importer.endsWith('index.ts') ? { path: resolve(resolveDir, path), sideEffects: false } : undefined,
    ),
};

// The workspace packages aren't published, so their declarations refer to one another by path.
async function declareTypes() {
  await execaNode(`${root}/node_modules/.bin/tsc`, ['-p', `${root}/tsconfig.types.json`]);
  const types = `${root}/dist/types`;
  for (const file of (await readdir(types, { recursive: true })).filter((name) => name.endsWith('.d.ts'))) {
    const [path, up] = [join(types, file), relative(dirname(file), '.')];
    await writeFile(
      path,
      (await readFile(path, 'utf8')).replace(/@berth\/([\w-]+)/g, `${up}/$1/src/index.ts`),
    );
  }
}

await rm(`${root}/dist`, { recursive: true, force: true });
await Promise.all([
  buildDashboard(`${root}/dist/dashboard`, [dropUnusedExports]),
  build({
    ...options,
    entryPoints: { berth: 'packages/cli/src/index.ts' },
    splitting: true,
    external: apartFromZod,
    plugins: [simulatorApart],
  }),
  build({
    ...options,
    entryPoints: { simulate: 'packages/cli/src/commands/simulate.ts' },
    external: apartFromZod,
    plugins: [dropUnusedExports],
  }),
  build({
    ...options,
    outdir: 'dist/client',
    entryPoints: { index: 'packages/client/src/library.ts' },
    splitting: true,
    plugins: [dropUnusedExports],
  }),
  declareTypes(),
  build({ ...options, entryPoints: { 'solver-worker': 'packages/solver/src/search/worker.ts' } }),
]);
