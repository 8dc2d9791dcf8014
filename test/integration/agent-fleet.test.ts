// Twenty real agents under random faults. FLEET_SEED and FLEET_ROUNDS make a longer search.
import { chmod, mkdir, readdir } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../deploy/local/loopback.ts';
import { temporaryFolder } from '../../services/agent/src/system/system.fixture.ts';
import { berth } from '../cli/berth.fixture.ts';
import { jobsUnder, ProcessHost } from '../harness/process-host.ts';
import { Rng } from '../harness/rng.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServersOnLinux } from './servers.ts';

const HOSTS = 20;
const SEED = Number(process.env.FLEET_SEED ?? 1);
const ROUNDS = Number(process.env.FLEET_ROUNDS ?? 1);

describeWithServersOnLinux('a fleet of agents with the process driver', () => {
  it('runs what the ledger says, and no claim twice', { timeout: ROUNDS * 300_000 }, async () => {
    const [rng, cell, folder, port] = [new Rng(SEED), newCell(), await temporaryFolder(), await freePort()];
    const url = `http://127.0.0.1:${port}`;
    await mkdir(`${folder}/locks`).then(() => chmod(`${folder}/locks`, 0o777));
    const hosts = Array.from(
      { length: HOSTS },
      (_, index) => new ProcessHost(`h${index}`, folder, url, '--stop-seconds=1'),
    );
    onTestFinished(async () => void (await Promise.all(hosts.map((host) => host.powerOff(false)))));
    const startGateway = () => cell.launch('gateway', `--port=${port}`, `--data-dir=${folder}/gateway`);
    let gateway = startGateway();
    await Promise.all([cell.start(), gateway.ready]);
    await Promise.all(hosts.map(async (host) => (await host.startAgent()).ready));

    // The kernel refuses the lock while any process of that claim is alive, so no overlap is too short to be seen.
    const lock = `cd ${folder}/locks; exec 9>$BERTH_CLAIM; flock -n 9 || touch twice-$BERTH_CLAIM`;
    const bodies = ['exec sleep 900', 'exec sleep 900', 'trap "" TERM; exec sleep 900'];
    let booted = 0;
    const boot = (fields: object = {}, body = rng.pick(bodies)) => ({
      type: 'boot',
      workload: `w${booted++}`,
      resources: { VCPU: 1, MEMORY_MB: 32 },
      spec: { command: ['sh', '-c', `${lock}; ${body}`] },
      wait: true,
      ...fields,
    });
    const setStatus = (status: string, some: ProcessHost[]) =>
      cell.sendOne({ type: 'provider.set', providers: some.map(({ name }) => name), status });
    const release = async (count: number) =>
      cell.sendTogether(
        rng
          .shuffle(await cell.workloads())
          .slice(0, count)
          .map(({ workload }) => ({ type: 'release', workload })),
      );
    const lineOf = ({ host, workload, instance, claim }) => `${workload} #${instance} on ${host} as ${claim}`;
    async function differences(): Promise<string[]> {
      const placed = (await cell.workloads()).flatMap(({ workload, instances }) =>
        instances.map((each) => ({ ...each, workload })),
      );
      const [wanted, running] = [placed.map(lineOf), jobsUnder(folder).map(lineOf)];
      return [
        ...placed.filter(({ state }) => state !== 'running').map((each) => `${each.state}: ${lineOf(each)}`),
        ...wanted.filter((line) => !running.includes(line)).map((line) => `missing: ${line}`),
        ...running.filter((line) => !wanted.includes(line)).map((line) => `extra: ${line}`),
      ];
    }
    const converge = async () => await expect.poll(differences, { ...WAIT_OPTIONS, interval: 250 }).toEqual([]);
    const restart = (some: ProcessHost[]) => Promise.all(some.map((host) => host.startAgent()));
    const kill = (some: ProcessHost[]) => Promise.all(some.map((host) => host.stopAgent()));
    /** Each claim that is there both before and after must still be the same process. */
    async function expectUndisturbed(fault: () => Promise<unknown>): Promise<void> {
      const before = new Map(jobsUnder(folder).map(({ claim, pid }) => [claim, pid]));
      await fault();
      await converge();
      const kept = jobsUnder(folder).filter(({ claim }) => before.has(claim));
      expect(kept.length).toBeGreaterThan(0);
      expect(kept.filter(({ claim, pid }) => before.get(claim) !== pid)).toEqual([]);
    }

    const faults = {
      'agents are killed while they start and stop jobs': (some: ProcessHost[]) =>
        expectUndisturbed(async () => {
          await release(10);
          await cell.sendTogether([...rng.times(8, 8, () => boot()), ...rng.times(4, 4, () => boot({}, 'sleep 0.2'))]);
          await kill(some);
          await restart(some);
        }),
      async 'hosts lose their power and are fenced'([first, ...others]: ProcessHost[]) {
        await Promise.all([first, ...others].map((host) => host?.powerOff()));
        await setStatus('fenced', others);
        await restart([first as ProcessHost, ...others]);
        await converge();
        await setStatus('enabled', others);
      },
      async 'a higher priority evicts, also on hosts whose agents are away'(some: ProcessHost[]) {
        await kill(some);
        const wide = { priority: booted, resources: { VCPU: 4 } };
        const results = await cell.sendTogether([
          ...some.map(({ name }) => boot({ ...wide, hosts: { only: [name] } })),
          boot({ ...wide, count: 5, gang: true }),
        ]);
        expect(results.flatMap(({ evicts = [] }) => evicts).length).toBeGreaterThan(0);
        await restart(some);
        await converge();
        await cell.sendTogether(results.map(({ workload }) => ({ type: 'release', workload })));
      },
      async 'hosts are drained, and their agents killed meanwhile'(some: ProcessHost[]) {
        await release(10);
        await setStatus('draining', some);
        await kill(some);
        await restart(some);
        const names = some.map(({ name }) => name);
        await expect.poll(() => jobsUnder(folder).filter(({ host }) => names.includes(host)), WAIT_OPTIONS).toEqual([]);
        await setStatus('enabled', some);
      },
      'the gateway is away while work comes and goes': (some: ProcessHost[]) =>
        expectUndisturbed(async () => {
          const before = jobsUnder(folder);
          await gateway.stop('SIGKILL');
          await release(5);
          await cell.sendTogether(rng.times(5, 5, () => boot()));
          await kill(some);
          const agents = await restart(some);
          await expect
            .poll(() => agents.every(({ lines }) => lines.join().includes('waiting for')), WAIT_OPTIONS)
            .toBe(true);
          expect(jobsUnder(folder)).toEqual(before);
          gateway = startGateway();
        }),
    };

    for (let round = 0; round < ROUNDS; round++) {
      for (const [name, fault] of rng.shuffle(Object.entries(faults))) {
        const missing = 3.2 * HOSTS - (await cell.workloads()).length;
        await cell.sendTogether(rng.times(missing, missing, () => boot()));
        await converge();
        await fault(rng.shuffle(hosts).slice(0, 3))
          .then(converge)
          .catch((error) => Promise.reject(Object.assign(error, { message: `when ${name}: ${error.message}` })));
      }
    }

    const locks = await readdir(`${folder}/locks`);
    expect(locks.length).toBeGreaterThan(5 * HOSTS);
    expect(locks.filter((name) => name.startsWith('twice'))).toEqual([]);
    expect(await berth(['audit'], { env: cell.variables })).toMatchObject({ exitCode: 0 });
  });
});
