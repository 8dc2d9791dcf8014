import { hostname } from 'node:os';
import type { Load } from '@berth/api';
import { cpuFlags, currentLoad, mem } from 'systeminformation';
import { parseDeclarations } from '../reports/declarations.ts';
import { HEARTBEATS_PER_TTL, LastKnownGood, type RawReport, type ReportSource } from '../reports/source.ts';
import { applySettings } from './apply-settings.ts';
import { type FilesystemSize, FilesystemSizeReader } from './filesystem-size.ts';
import { discoverGpus } from './gpus.ts';
import { discoverNumaNodes } from './numa-nodes.ts';
import { discoverPool, poolReport } from './pools.ts';
import { buildTree, type Hardware } from './provider-tree.ts';
import { type MachineSettings, parseMachineSettings, SETTINGS_FILE } from './settings-file.ts';

const MAX_FILESYSTEM_TIMEOUT_MS = 5000;

interface MachineOptions {
  /** The provider name. The default is the host name. */
  readonly name?: string | undefined;
  /** Returns the parsed content of the settings file. It is called in every round. */
  readonly settings?: (() => Promise<unknown>) | undefined;
  /** The default is `/sys`. */
  readonly sysfsRoot?: string | undefined;
}

/** The validated settings, and the size of the local disk that they name. */
interface Setup {
  readonly settings: MachineSettings;
  readonly diskGb: number;
}

/** What one round of reporting has found so far. */
interface Round extends Omit<Hardware, 'diskGb'> {
  readonly name: string;
  readonly heartbeatSeconds: number;
  readonly measure: (path: string) => Promise<FilesystemSize>;
}

/** Reports the machine that this process runs on, and the shared filesystems that its settings list as pools. */
export function localMachineSource(options: MachineOptions = {}): ReportSource {
  const { name = hostname(), settings: readSettings, sysfsRoot = '/sys' } = options;
  const filesystems = new FilesystemSizeReader();
  const lastGoodSetup = new LastKnownGood<Setup>();
  let flags: string[] | undefined;
  let hasReported = false;

  return async (heartbeatSeconds, context) => {
    flags ??= [...new Set((await cpuFlags()).match(/\S+/g))].sort();
    const [nodes, gpus] = await Promise.all([discoverNumaNodes(sysfsRoot), discoverGpus(sysfsRoot)]);
    // After the first report a TTL is running, so the timeouts for the disk and for the pools must add up to at most
    // one heartbeat interval.
    const halfIntervalMs = hasReported ? (heartbeatSeconds * 1000) / 2 : Number.POSITIVE_INFINITY;
    const timeoutMs = Math.min(halfIntervalMs, MAX_FILESYSTEM_TIMEOUT_MS);
    const measure = (path: string): Promise<FilesystemSize> => filesystems.read(path, timeoutMs, context);
    const round = { name, heartbeatSeconds, nodes, gpus, cpuFlags: flags, measure };

    const setup = await lastGoodSetup.read(async () => checkSetup(parseMachineSettings(await readSettings?.()), round));
    const pools = await Promise.all(
      setup.settings.pools.map(async (pool) => discoverPool(pool, await measure(pool.path), heartbeatSeconds)),
    );
    hasReported = true;
    return {
      // Mismatches are ignored here: settings that no longer match, say after a GPU fails, must not block the report of
      // that change.
      rawReports: [describeHost(setup, round).rawReport, ...pools.flatMap(({ rawReports }) => rawReports)],
      loads: new Map([[name, await measureLoad()]]),
      problems: [...setup.errors, ...pools.flatMap(({ problems = [] }) => problems)],
    };
  };
}

/** Throws unless the settings match this machine and produce valid reports. */
async function checkSetup(settings: MachineSettings, round: Round): Promise<Setup> {
  const disk = await round.measure(settings.disk);
  if ('error' in disk) throw new Error(`the local disk: ${disk.error}`);
  const setup = { settings, diskGb: disk.totalGb };
  const { rawReport, mismatches } = describeHost(setup, round);
  if (mismatches.length > 0) throw new Error(`${SETTINGS_FILE}: ${mismatches.join('; ')}`);
  parseDeclarations([rawReport, ...settings.pools.map((pool) => poolReport(pool, 0, round.heartbeatSeconds))]);
  return setup;
}

function describeHost({ settings, diskGb }: Setup, round: Round): { rawReport: RawReport; mismatches: string[] } {
  const host = buildTree(round.name, { ...round, diskGb }, settings.numa);
  const mismatches = applySettings(host, settings);
  const ttlSeconds = HEARTBEATS_PER_TTL * round.heartbeatSeconds;
  const value = { type: 'provider.inventory', ...host, topology: settings.topology, ttlSeconds };
  return { rawReport: { value, where: 'this machine' }, mismatches };
}

/** Measures CPU utilization since the last call, and the fraction of memory that can't be reclaimed. */
async function measureLoad(): Promise<Load> {
  const [cpu, memory] = await Promise.all([currentLoad(), mem()]);
  return { cpu: toFraction(cpu.currentLoad / 100), memory: toFraction(1 - memory.available / memory.total) };
}

/** Rounds and clamps to 0..1. The counters jump when a CPU goes offline, which can put one sample out of range. */
function toFraction(fraction: number): number {
  return Math.round(Math.min(Math.max(fraction || 0, 0), 1) * 1000) / 1000;
}
