// Checks the direction of imports, in source and in tests. docs/internals/contributing.md states the rules.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

interface Import {
  readonly file: string;
  readonly specifier: string;
  readonly isTypeOnly: boolean;
}

const TABLE = 'the table of packages in docs/internals/architecture.md';
const IMPORT = /^(?:import|export) (type )?[^;]*?from '(.+?)';|\bimport\('(.+?)'\)/gm;

const read = (file: string): string => readFileSync(file, 'utf8');
const dependenciesOf = (folder: string): string[] =>
  Object.keys(JSON.parse(read(`${folder}/package.json`)).dependencies ?? {});
const workspaceOf = (path: string): string | undefined => /^(packages|services)\/[^/]+/.exec(path)?.[0];

const workspaces = ['packages', 'services'].flatMap((parent) => readdirSync(parent).map((name) => `${parent}/${name}`));
const rows = [...read('docs/internals/architecture.md').matchAll(/^\| `((?:packages|services)\/.+?)`/gm)].map(
  ([, folder]) => folder,
);
const rowOf = (workspace: string): number =>
  rows.indexOf(rows.includes(workspace) ? workspace : `${posix.dirname(workspace)}/*`);

const imports: Import[] = execFileSync('git', ['ls-files', '-co', '--exclude-standard'], { encoding: 'utf8' })
  .split('\n')
  .filter((file) => /^(packages|services|test|deploy)\/.*\.tsx?$/.test(file) && existsSync(file))
  .flatMap((file) =>
    [...read(file).matchAll(IMPORT)].map(([, type, named, dynamic]) => ({
      file,
      specifier: named ?? dynamic ?? '',
      isTypeOnly: type !== undefined,
    })),
  );
const pathImports = imports
  .filter(({ specifier }) => specifier.startsWith('.'))
  .map((each) => ({ ...each, target: posix.join(posix.dirname(each.file), each.specifier) }));

function* checkPackageOrder(): Generator<string> {
  for (const workspace of workspaces) if (rowOf(workspace) < 0) yield `${workspace} has no row in ${TABLE}`;
  for (const { file, specifier } of imports) {
    const own = workspaceOf(file);
    const name = /^@berth\/([^/]+)/.exec(specifier)?.[1];
    const imported = workspaces.find((workspace) => posix.basename(workspace) === name);
    if (own && imported && rowOf(imported) >= rowOf(own))
      yield `${file} imports ${specifier}, which does not come before ${own} in ${TABLE}`;
  }
  for (const { file, target } of pathImports)
    if (workspaceOf(file) && workspaceOf(file) !== workspaceOf(target))
      yield `${file} imports ${target} by its path; import another package by its name`;
}

function* checkFolders(): Generator<string> {
  const edges = new Map<string, Map<string, string>>();
  for (const { file, target, isTypeOnly } of pathImports) {
    const [from, to] = [posix.dirname(file).split('/'), posix.dirname(target).split('/')];
    const shared = from.findIndex((part, index) => part !== to[index]);
    if (shared === to.length) yield `${file} imports ${target}, which lies in a folder above its own`;
    else if (shared >= 0 && !isTypeOnly) {
      const [source = '', sibling = ''] = [from, to].map((parts) => parts.slice(0, shared + 1).join('/'));
      edges.set(source, (edges.get(source) ?? new Map()).set(sibling, file));
    }
  }
  for (const [folder, direct] of edges) {
    const reachable = new Set(direct.keys());
    for (const next of reachable) {
      const importer = edges.get(next)?.get(folder);
      if (importer) yield `${folder} is part of a cycle of folders, which ${importer} closes`;
      for (const further of edges.get(next)?.keys() ?? []) reachable.add(further);
    }
  }
}

/** The root's dependencies are installed with Berth, so they must be exactly what its packages need. */
function* checkLibraries(): Generator<string> {
  const installed = dependenciesOf('.');
  const needed = new Set(workspaces.flatMap(dependenciesOf).filter((name) => !name.startsWith('@berth/')));
  for (const name of needed) if (!installed.includes(name)) yield `the root's package.json lacks ${name}`;
  for (const name of installed) if (!needed.has(name)) yield `no package imports ${name}`;
}

const errors = [...checkPackageOrder(), ...checkFolders(), ...checkLibraries()];
for (const error of errors) console.error(error);
process.exitCode = errors.length > 0 ? 1 : 0;
