// `npm run bench:quality -- --data DIR`: how good the placements are. Exits 1 when a row misses its target.
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { onAlibaba, onHuawei } from './dense.ts';
import { runLargeBatch } from './large-batch.ts';
import { runVectorPacking } from './vector-packing.ts';
import { runVolumes } from './volumes.ts';
import type { Figure } from './work.ts';

/** Each row is given the data directory. */
const ROWS: Record<string, (dataDirectory: string) => Promise<Figure>> = {
  'vector-packing': runVectorPacking,
  'large-batch': runLargeBatch,
  volumes: runVolumes,
  'dense-default': (dataDirectory) => onAlibaba(dataDirectory, 'default'),
  'dense-gpuspec33': (dataDirectory) => onAlibaba(dataDirectory, 'gpuspec33'),
  'dense-huawei': onHuawei,
};

const names = Object.keys(ROWS);
const { data, rows } = new Command('bench:quality')
  .requiredOption('--data <directory>', 'holds vector-packing/, alibaba-openb/ and huawei-topology/')
  .addOption(new Option('--rows <names...>', 'the rows to run').choices(names).default(names))
  .parse()
  .opts<{ data: string; rows: string[] }>();

for (const [name, run] of Object.entries(ROWS).filter(([name]) => rows.includes(name))) {
  // npm runs scripts in the package's root, not where the command was typed.
  const { reached, target, met, details } = await run(resolve(process.env.INIT_CWD ?? '.', data));
  console.log(`${name}: ${reached}; target: ${target}; ${met ? 'met' : 'MISSED'}`);
  for (const detail of details) console.log(`  ${detail}`);
  if (!met) process.exitCode = 1;
}
