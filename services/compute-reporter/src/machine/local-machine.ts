import { hostname } from 'node:os';
import type { Context } from '@berth/base';
import { localMachineIdentity } from '@berth/client/http';
import { cpuFlags } from 'systeminformation';
import { parseDeclarations } from '../reports/declarations.ts';
import { HEARTBEATS_PER_TTL, LastKnownGood, type RawReport, type ReportSource } from '../reports/source.ts';
import { applySettings } from './apply-settings.ts';
import { type FilesystemSize, FilesystemSizeReader } from './filesystem-size.ts';
import { discoverGpus } from './gpus.ts';
import { measureLoad } from './load.ts';
import { discoverNumaNodes } from './numa-nodes.ts';
import { discoverPool, poolReport } from './pools.ts';
import { buildTree, type Hardware } from './provider-tree.ts';
import { type MachineSettings, parseMachineSettings, SETTINGS_FILE } from './settings-file.ts';

const MAX_FILESYSTEM_TIMEOUT_MS = 5000;

interface MachineOptions {
  /** The provider name. The default is the host name. */
  readonly name?: string | undefined;
  /** The default is derived from the system. */
  readonly machineId?: string | undefined;
  /** Returns the parsed content of the settings file. It is called in every round. */
  readonly settings?: (() => Promise<unknown>) | undefined;
  /** Added to the discovered ones. */
  readonly capabilities?: readonly string[] | undefined;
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
  readonly machineId: string | undefined;
  readonly capabilities: readonly string[];
  readonly heartbeatSeconds: number;
  readonly measure: (path: string) => Promise<FilesystemSize>;
}

/** Reports the machine that this process runs on, and the shared filesystems that its settings list as pools. */
export function localMachineSource(options: MachineOptions = {}): ReportSource {
  const { name = hostname(), settings: readSettings, capabilities = [], sysfsRoot = '/sys' } = options;
  const filesystems = new FilesystemSizeReader();
  const lastGoodSetup = new LastKnownGood<Setup>();
  let flags: string[] | undefined;
  let identified: Promise<string | undefined> | undefined;
  let hasReported = false;

  return async (heartbeatSeconds, context) => {
    flags ??= [...new Set((await cpuFlags()).match(/\S+/g))].sort();
    const [{ nodes, memory }, gpus] = await Promise.all([discoverNumaNodes(sysfsRoot), discoverGpus(sysfsRoot)]);
    // After the first report a TTL is running, so the timeouts for the disk and for the pools must add up to at most
    // one heartbeat interval.
    const halfIntervalMs = hasReported ? (heartbeatSeconds * 1000) / 2 : Number.POSITIVE_INFINITY;
    const timeoutMs = Math.min(halfIntervalMs, MAX_FILESYSTEM_TIMEOUT_MS);
    const measure = (path: string): Promise<FilesystemSize> => filesystems.read(path, timeoutMs, context);
    identified ??= options.machineId === undefined ? deriveMachineId(context) : undefined;
    const machineId = options.machineId ?? (await identified);
    const round = { name, machineId, capabilities, heartbeatSeconds, nodes, gpus, cpuFlags: flags, measure };

    const setup = await lastGoodSetup.read(async () => checkSetup(parseMachineSettings(await readSettings?.()), round));
    const pools = await Promise.all(
      setup.settings.pools.map(async (pool) => discoverPool(pool, await measure(pool.path), heartbeatSeconds)),
    );
    const unreachablePools = setup.settings.pools
      .filter((_, at) => !pools[at]?.rawReports.length)
      .map((pool) => pool.name);
    hasReported = true;
    return {
      // Mismatches are ignored here: settings that no longer match, say after a GPU fails, must not block the report of
      // that change.
      rawReports: [
        describeHost(setup, round, unreachablePools).rawReport,
        ...pools.flatMap(({ rawReports }) => rawReports),
      ],
      poolPaths: new Map(
        setup.settings.pools
          .map(({ name, path }) => [name, path] as const)
          .filter(([name]) => !unreachablePools.includes(name)),
      ),
      loads: new Map([[name, await measureLoad(memory)]]),
      problems: [...setup.errors, ...diskProblemsOf(setup), ...pools.flatMap(({ problems = [] }) => problems)],
    };
  };
}

async function deriveMachineId({ logger }: Context): Promise<string | undefined> {
  const { machineId, tellsClonesApart } = await localMachineIdentity();
  if (!tellsClonesApart)
    logger.info('no hardware id is visible here, so set BERTH_MACHINE_ID to tell this machine from its clones');
  return machineId;
}

/** Throws unless the settings match this machine and produce valid reports. */
async function checkSetup(settings: MachineSettings, round: Round): Promise<Setup> {
  let disk = await round.measure(settings.disk ?? '/');
  // The root of an image-based system, as with composefs, shows only a few megabytes. Its data is under /var.
  if (!settings.disk && 'totalGb' in disk && disk.totalGb === 0) disk = await round.measure('/var');
  if ('error' in disk) throw new Error(`the local disk: ${disk.error}`);
  const setup = { settings, diskGb: disk.totalGb };
  const { rawReport, mismatches } = describeHost(setup, round);
  if (mismatches.length > 0) throw new Error(`${SETTINGS_FILE}: ${mismatches.join('; ')}`);
  parseDeclarations([rawReport, ...settings.pools.map((pool) => poolReport(pool, 0, round.heartbeatSeconds))]);
  return setup;
}

function diskProblemsOf({ settings, diskGb }: Setup): string[] {
  if (diskGb > 0 || settings.overrides.DISK_GB?.total !== undefined) return [];
  return [`the local disk has less than 1 GB; set disk in ${SETTINGS_FILE} to the folder for the instances' data`];
}

function describeHost(
  { settings, diskGb }: Setup,
  round: Round,
  unreachablePools: readonly string[] = [],
): { rawReport: RawReport; mismatches: string[] } {
  const host = buildTree(round.name, { ...round, diskGb }, settings);
  host.capabilities.push(...round.capabilities);
  const mismatches = applySettings(host, settings);
  const ttlSeconds = HEARTBEATS_PER_TTL * round.heartbeatSeconds;
  const value = {
    type: 'provider.inventory',
    ...host,
    machineId: round.machineId,
    topology: settings.topology,
    ttlSeconds,
    ...(unreachablePools.length > 0 && { unreachablePools }),
  };
  return { rawReport: { value, where: 'this machine' }, mismatches };
}
