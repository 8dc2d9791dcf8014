import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type Branch, branchesOf } from '@berth/contracts';
import { onTestFinished, vi } from 'vitest';
import { declarationsOf } from '../declarations.ts';
import { testContext } from '../reporter.fixture.ts';
import type { Source, Survey } from '../source.ts';
import { thisMachine } from './this-machine.ts';

// Stands in for df. A folder with a file `size` is a mount point; with `hang`, it doesn't answer.
const DF = `#!/bin/sh
[ -f hang ] && { echo call >> hang; while [ -f hang ]; do sleep 0.05; done; }
echo 'Filesystem 1024-blocks Used Available Capacity Mounted on'
if [ -f size ]; then echo "nas:/an export $(cat size) 0 0 0% $(pwd -P)"; else echo '/dev/sda1 104857600 0 0 0% /'; fi
`;

/** A machine made of files in a temporary folder, and the source that surveys it. */
export class TestMachine {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-machine-')));
  readonly context = testContext();
  readonly #source: Source;
  settings: unknown;

  constructor() {
    onTestFinished(() => rmSync(this.root, { recursive: true }));
    this.#source = thisMachine({
      name: 'h1',
      sysfsRoot: join(this.root, 'sys'),
      settings: async () => this.settings,
    });
  }

  write(folder: string, files: Record<string, string | number>): this {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.root, folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${content}\n`, { mode: 0o755 });
    }
    return this;
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), 'utf8');
  }

  remove(path: string): void {
    rmSync(join(this.root, path), { recursive: true });
  }

  node(number: number, cpulist: string, memoryMb: number, more: Record<string, number> = {}): this {
    const meminfo = `Node ${number} MemTotal:    ${memoryMb * 1024} kB\nNode ${number} MemFree:  7 kB`;
    return this.write(`sys/devices/system/node/node${number}`, { cpulist, meminfo, ...more });
  }

  pci(address: string, model: string, pciClass: string, numaNode: number): this {
    const [vendor, device] = model.split(':');
    const files = { vendor: `0x${vendor}`, device: `0x${device}`, class: pciClass, numa_node: numaNode };
    return this.write(`sys/bus/pci/devices/${address}`, files);
  }

  /** From here on the local disk has 100 GB. Gives the mount's path. */
  mount(folder: string, sizeGb: number): string {
    this.write('bin', { df: DF }).write(folder, { size: sizeGb * 1024 * 1024 });
    vi.stubEnv('PATH', `${join(this.root, 'bin')}${delimiter}${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    return join(this.root, folder);
  }

  survey(): Promise<Survey> {
    return this.#source(30, this.context);
  }

  /** Every provider that is reported, by name. */
  async providers(): Promise<Record<string, Branch>> {
    const reports = declarationsOf((await this.survey()).drafts);
    return Object.fromEntries(reports.flatMap(branchesOf).map((branch) => [branch.provider, branch]));
  }

  /** The totals of each provider, apart from the disk. */
  async totals(): Promise<Record<string, Record<string, number>>> {
    const totalsOf = ({ inventory: { DISK_GB: _disk, ...stocks } = {} }: Branch) =>
      Object.fromEntries(Object.entries(stocks).map(([resourceClass, { total }]) => [resourceClass, total]));
    return Object.fromEntries(
      Object.entries(await this.providers()).map(([name, branch]) => [name, totalsOf(branch)]),
    );
  }
}
