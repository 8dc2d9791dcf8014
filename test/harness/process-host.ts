import { rm, writeFile } from 'node:fs/promises';
import { systemClock } from '@berth/base';
import { pino } from 'pino';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { startService } from '../../deploy/local/service-process.ts';
import { ProcessDriver } from '../../services/agent/src/process/process-driver.ts';
import { environments } from '../../services/agent/src/system/system.fixture.ts';

export interface RunningJob {
  readonly host: string;
  readonly workload: string;
  readonly instance: number;
  readonly claim: string;
  readonly pid: number;
}

/** The jobs under this folder, as the kernel has them. Of a job's processes it gives the first. */
export function jobsUnder(folder: string): RunningJob[] {
  const jobs = environments().flatMap(([pid, variables]) => {
    const value = (name: string) => variables.find((each) => each.startsWith(`${name}=`))?.slice(name.length + 1) ?? '';
    const [host, workload, claim] = ['PROVIDER', 'WORKLOAD', 'CLAIM'].map((name) => value(`BERTH_${name}`));
    const job = { host, workload, instance: Number(value('BERTH_INSTANCE')), claim, pid } as RunningJob;
    return value('HOME').startsWith(`${folder}/`) ? [job] : [];
  });
  return jobs.filter(
    (job, index) => jobs.findIndex(({ claim, workload }) => claim === job.claim && workload === job.workload) === index,
  );
}

/** A machine of four CPUs, played by a `berth agent` with the process driver and a folder of its own. */
export class ProcessHost {
  readonly name: string;
  readonly folder: string;
  readonly #flags: string[];
  agent: SupervisedProcess | undefined;

  constructor(name: string, parentFolder: string, url: string, ...flags: string[]) {
    this.name = name;
    this.folder = `${parentFolder}/${name}`;
    const own = {
      name,
      url,
      driver: 'process',
      'machine-id': name,
      'data-dir': this.folder,
      settings: `${this.folder}.yaml`,
    };
    this.#flags = [...Object.entries(own).map(([flag, value]) => `--${flag}=${value}`), ...flags];
  }

  async startAgent(...flags: string[]): Promise<SupervisedProcess> {
    await writeFile(`${this.folder}.yaml`, '{numa: false, overrides: {VCPU: 4}}');
    this.agent = startService(['agent', ...this.#flags, ...flags]);
    return this.agent;
  }

  async stopAgent(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | undefined> {
    const { agent } = this;
    this.agent = undefined;
    return agent?.stop(signal);
  }

  /** Ends the agent and its jobs. With `keepData: false` it leaves nothing behind, and no watchdog fires. */
  async powerOff(keepData = true): Promise<void> {
    await this.stopAgent();
    await rm(`${this.folder}/agent/watchdog`, { force: true });
    const driver = new ProcessDriver({ folder: `${this.folder}/agent`, user: undefined, parentCgroup: undefined });
    const context = { clock: systemClock, random: Math.random, logger: pino(), signal: new AbortController().signal };
    for (const { label } of await driver.list()) await driver.stop(label, { graceMs: 0, keepData }, context);
  }
}
