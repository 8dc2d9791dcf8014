import { hostname } from 'node:os';
import type { Context } from '@berth/runtime';
import { cpuFlags } from 'systeminformation';
import { declarationsOf } from '../declarations.ts';
import { LastGood } from '../last-good.ts';
import { BEATS_PER_TTL, type Draft, type Source, type Survey } from '../source.ts';
import { adjustTree } from './adjust-tree.ts';
import { FilesystemGauge, type Reading } from './filesystem-gauge.ts';
import { discoverGpus } from './gpus.ts';
import { measureLoad } from './load.ts';
import { discoverNumaNodes } from './numa-nodes.ts';
import { poolDraft, surveyPool } from './pools.ts';
import { buildTree, type Hardware } from './provider-tree.ts';
import { parseSettings, SETTINGS_FILE, type Settings } from './settings.ts';
import { SysfsFolder } from './sysfs.ts';

const LONGEST_PATIENCE_MS = 5000;

export interface MachineOptions {
  /** The host name by default. */
  readonly name?: string | undefined;
  /** Gives the parsed content of the settings file. It is called on each round. */
  readonly settings?: (() => Promise<unknown>) | undefined;
  /** `/sys` by default. */
  readonly sysfsRoot?: string | undefined;
}

/** The settings, and the size of the disk that they name. */
interface Setup {
  readonly settings: Settings;
  readonly diskGb: number;
}

interface Round {
  readonly heartbeatSeconds: number;
  readonly devices: Omit<Hardware, 'diskGb'>;
  readonly measure: (path: string) => Promise<Reading>;
}

/** The machine that this process runs on, and the shared filesystems that it mounts. */
export function thisMachine(options: MachineOptions = {}): Source {
  const machine = new Machine(options);
  return (heartbeatSeconds, context) => machine.survey(heartbeatSeconds, context);
}

class Machine {
  readonly #name: string;
  readonly #readSettings: MachineOptions['settings'];
  readonly #sysfs: SysfsFolder;
  readonly #gauge = new FilesystemGauge();
  readonly #setup = new LastGood<Setup>();
  #cpuFlags: string[] | undefined;
  #surveyed = false;

  constructor({ name = hostname(), settings, sysfsRoot = '/sys' }: MachineOptions) {
    this.#name = name;
    this.#readSettings = settings;
    this.#sysfs = new SysfsFolder(sysfsRoot);
  }

  async survey(heartbeatSeconds: number, context: Context): Promise<Survey> {
    const round = await this.#beginRound(heartbeatSeconds, context);
    const setup = await this.#setup.read(() => this.#readSetup(round));
    const pools = await Promise.all(
      setup.settings.pools.map(async (pool) =>
        surveyPool(pool, await round.measure(pool.path), heartbeatSeconds),
      ),
    );
    this.#surveyed = true;
    return {
      // Settings that no longer fit, say after a GPU has failed, must not keep the change from being reported.
      drafts: [this.#describeHost(setup, round).draft, ...pools.flatMap(({ draft }) => draft ?? [])],
      loads: new Map([[this.#name, await measureLoad()]]),
      troubles: [...setup.faults, ...pools.flatMap(({ trouble }) => trouble ?? [])],
    };
  }

  async #beginRound(heartbeatSeconds: number, context: Context): Promise<Round> {
    this.#cpuFlags ??= [...new Set((await cpuFlags()).match(/\S+/g))].sort();
    const [nodes, gpus] = await Promise.all([discoverNumaNodes(this.#sysfs), discoverGpus(this.#sysfs)]);
    // Once a ttl is running, the wait for the disk and the wait for the pools together stay within one beat.
    const halfBeatMs = this.#surveyed ? (heartbeatSeconds * 1000) / 2 : Number.POSITIVE_INFINITY;
    return {
      heartbeatSeconds,
      devices: { nodes, gpus, cpuFlags: this.#cpuFlags },
      measure: (path) => this.#gauge.read(path, Math.min(halfBeatMs, LONGEST_PATIENCE_MS), context),
    };
  }

  /** Throws unless the settings fit this machine and give valid reports. */
  async #readSetup(round: Round): Promise<Setup> {
    const settings = parseSettings(await this.#readSettings?.());
    const disk = await round.measure(settings.disk);
    if ('fault' in disk) throw new Error(`the local disk: ${disk.fault}`);
    const setup = { settings, diskGb: disk.totalGb };
    const { draft, misfits } = this.#describeHost(setup, round);
    if (misfits.length > 0) throw new Error(`${SETTINGS_FILE}: ${misfits.join('; ')}`);
    declarationsOf([draft, ...settings.pools.map((pool) => poolDraft(pool, 0, round.heartbeatSeconds))]);
    return setup;
  }

  #describeHost({ settings, diskGb }: Setup, round: Round): { draft: Draft; misfits: string[] } {
    const host = buildTree(this.#name, { ...round.devices, diskGb }, settings.numa);
    const misfits = adjustTree(host, settings);
    const ttlSeconds = BEATS_PER_TTL * round.heartbeatSeconds;
    const value = { type: 'provider.inventory', ...host, topology: settings.topology, ttlSeconds };
    return { draft: { value, where: 'this machine' }, misfits };
  }
}
