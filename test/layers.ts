// Holds each package.json to the order of the table in docs/architecture.md. Biome holds the code to its package.json.
import { readdirSync, readFileSync } from 'node:fs';

interface Manifest {
  readonly name: string;
  readonly dependencies?: Record<string, string>;
}

interface Workspace extends Manifest {
  readonly folder: string;
  readonly row: number;
}

const TABLE = 'the table of packages in docs/architecture.md';
/** Its libraries are copied into its bundle. Those of the others are installed with the package. */
const BUNDLED_WHOLE = 'packages/dashboard';

const manifestIn = (folder: string): Manifest => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
const importsOf = ({ dependencies = {} }: Manifest): string[] => Object.keys(dependencies);

const table = readFileSync('docs/architecture.md', 'utf8').matchAll(/^\| `((?:packages|services)\/.+?)`/gm);
const rows = [...table].map(([, folder]) => folder);
const installed = importsOf(manifestIn('.'));
const workspaces: Workspace[] = ['packages', 'services'].flatMap((parent) =>
  readdirSync(parent).map((name) => {
    const folder = `${parent}/${name}`;
    const row = rows.findIndex((each) => each === folder || each === `${parent}/*`);
    return { ...manifestIn(folder), folder, row };
  }),
);

function* faultsOf(workspace: Workspace): Generator<string> {
  const { folder, row } = workspace;
  if (row < 0) return yield `${folder} has no row in ${TABLE}`;
  for (const name of importsOf(workspace)) {
    const imported = workspaces.find((each) => each.name === name);
    if (imported && imported.row >= row) yield `${folder} imports ${name}, which is not above it in ${TABLE}`;
    if (!imported && !installed.includes(name) && folder !== BUNDLED_WHOLE)
      yield `${folder} imports ${name}, which is not among the dependencies of the root's package.json`;
  }
}

const imported = new Set(workspaces.flatMap(importsOf));
const faults = [
  ...workspaces.flatMap((workspace) => [...faultsOf(workspace)]),
  ...installed.filter((name) => !imported.has(name)).map((name) => `no package imports ${name}`),
];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
