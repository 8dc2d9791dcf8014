import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

const root = import.meta.dirname;

/** Builds the dashboard into `outdir`: one page, one script, one style sheet and the licences. */
export async function buildDashboard(outdir, plugins) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { app: 'src/index.tsx', style: 'src/styles/index.css' },
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    metafile: true,
    plugins,
    logLevel: 'warning',
  });
  await cp(`${root}/public`, outdir, { recursive: true });
  await writeFile(`${outdir}/licences.txt`, await licencesOf(metafile));
}

/** The bundles contain copies of libraries, so their licences must ship with them. */
async function licencesOf({ outputs }) {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const file = (await readdir(`${root}/${folder}`)).find((name) => name.startsWith('LICENSE'));
    const licence = await readFile(`${root}/${folder}/${file}`, 'utf8');
    return `${folder.split('node_modules/').at(-1)}\n\n${licence}`;
  });
  return (await Promise.all(texts)).join('\n\n');
}
