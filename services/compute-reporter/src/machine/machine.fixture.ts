import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { flattenTree, type ProviderNode } from '@berth/api';
import { onTestFinished, vi } from 'vitest';
import { parseDeclarations } from '../reports/declarations.ts';
import type { Discovery, ReportSource } from '../reports/source.ts';
import { testContext } from '../testing/context.fixture.ts';
import { localMachineSource } from './local-machine.ts';

// A fake `df`. A folder with a file named `size` is a mount point, and one with a file named `hang` never answers.
// With a file named `composefs` beside it, the root is tiny.
const DF = `#!/bin/sh
[ "$2" = / ] && [ -f "$(dirname "$0")/composefs" ] && { printf 'Filesystem\\ncomposefs 5939 5939 0 100%% /\\n'; exit; }
cd "$2"
[ -f hang ] && { echo call >> hang; while [ -f hang ]; do sleep 0.05; done; }
echo 'Filesystem 1024-blocks Used Available Capacity Mounted on'
if [ -f size ]; then echo "nas:/an export $(cat size) 0 0 0% $(pwd -P)"; else echo '/dev/sda1 104857600 0 0 0% /'; fi
`;

/** A fake machine whose sysfs is a temporary folder, with the source that discovers it. */
export class TestMachine {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-machine-')));
  readonly context = testContext();
  readonly #source: ReportSource;
  settings: unknown;

  constructor() {
    onTestFinished(() => rmSync(this.root, { recursive: true }));
    this.#source = localMachineSource({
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

  /** Creates a fake mount and returns its path. From then on, the local disk has 100 GB. */
  mount(folder: string, sizeGb: number): string {
    this.write('bin', { df: DF }).write(folder, { size: sizeGb * 1024 * 1024 });
    vi.stubEnv('PATH', `${join(this.root, 'bin')}${delimiter}${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    return join(this.root, folder);
  }

  discover(): Promise<Discovery> {
    return this.#source(30, this.context);
  }

  /** Returns every reported provider, by name. */
  async providers(): Promise<Record<string, ProviderNode>> {
    const reports = parseDeclarations((await this.discover()).rawReports);
    return Object.fromEntries(reports.flatMap(flattenTree).map((node) => [node.provider, node]));
  }

  /** Returns the inventory totals of each provider, without DISK_GB. */
  async totals(): Promise<Record<string, Record<string, number>>> {
    const totalsOf = ({ inventory: { DISK_GB: _disk, ...inventory } = {} }: ProviderNode) =>
      Object.fromEntries(Object.entries(inventory).map(([resourceClass, { total }]) => [resourceClass, total]));
    return Object.fromEntries(Object.entries(await this.providers()).map(([name, node]) => [name, totalsOf(node)]));
  }
}
