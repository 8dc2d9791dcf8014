// `npm run bench:quality -- --data DIR`: measures placement quality. Exits with 1 if a row misses its target.
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import type { ReportRow } from './batch-dataset.ts';
import { runAlibaba, runHuawei } from './dense.ts';
import { runLargeBatch } from './large-batch.ts';
import { runVectorPacking } from './vector-packing.ts';
import { runVolumes } from './volumes.ts';

const ROWS: Record<string, (dataDirectory: string) => Promise<ReportRow>> = {
  'vector-packing': runVectorPacking,
  'large-batch': runLargeBatch,
  volumes: runVolumes,
  'dense-default': (dataDirectory) => runAlibaba(dataDirectory, 'default'),
  'dense-gpuspec33': (dataDirectory) => runAlibaba(dataDirectory, 'gpuspec33'),
  'dense-huawei': runHuawei,
};

const names = Object.keys(ROWS);
const { data, rows } = new Command('bench:quality')
  .requiredOption('--data <directory>', 'holds vector-packing/, alibaba-openb/ and huawei-topology/')
  .addOption(new Option('--rows <names...>', 'the rows to run').choices(names).default(names))
  .parse()
  .opts<{ data: string; rows: string[] }>();

for (const [name, run] of Object.entries(ROWS).filter(([name]) => rows.includes(name))) {
  // npm runs a script in the package's folder, and puts the caller's folder in INIT_CWD.
  const { reached, target, met, details } = await run(resolve(process.env.INIT_CWD ?? '.', data));
  console.log(`${name}: ${reached}; target: ${target}; ${met ? 'met' : 'MISSED'}`);
  for (const detail of details) console.log(`  ${detail}`);
  if (!met) process.exitCode = 1;
}
