// An agent that runs its host's assignments as processes: node examples/agent.js [HOST]
// A boot's spec is {command: [PROGRAM, ...ARGUMENTS]}, so anyone who may boot can run anything as this user.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { connect, localMachineIdentity, NoAnswer, Rejected } from 'berth';

const STOP_GRACE_MS = 10_000;

const provider = process.argv[2] ?? hostname();
const { BERTH_URL, BERTH_TOKEN, BERTH_CA_FILE, BERTH_MACHINE_ID, PATH } = process.env;
// The same id as the compute reporter's, so that a second machine under this name gets no assignments.
const machineId = BERTH_MACHINE_ID || (await localMachineIdentity()).machineId;
const ca = BERTH_CA_FILE ? await readFile(BERTH_CA_FILE, 'utf8') : undefined;
const berth = await connect({ url: BERTH_URL || 'http://127.0.0.1:7420', token: BERTH_TOKEN || undefined, ca });

/**
 * Instances by claim id. One that has exited stays here for as long as it is assigned, so that it isn't started again.
 */
const instances = new Map();

class Instance {
  #identity;
  #child;
  #exited;
  #stopping = false;

  constructor({ workload, instance, claim }) {
    this.#identity = { provider, machineId, workload, instance, claim };
  }

  async run({ spec, allocations }) {
    try {
      await this.#start(spec, allocations);
    } catch (error) {
      return this.#report('failed', error.code ?? error.message);
    }
    await this.#report('started');
    const [code, signal] = await this.#exited;
    await (code === 0 ? this.#report('finished') : this.#report('failed', signal ?? `exit code ${code}`));
  }

  /** Resolves once the process is gone. */
  async stop() {
    this.#stopping = true;
    if (!this.#child?.kill('SIGTERM')) return;
    const killTimer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_GRACE_MS);
    await this.#exited;
    clearTimeout(killTimer);
    this.#log('stopped');
  }

  async #start(spec, allocations) {
    if (!Array.isArray(spec?.command)) throw new Error('its spec has no list named command');
    const [program, ...rest] = spec.command;
    // The agent's own environment is not passed on, because it holds the token.
    const env = { PATH, WORKLOAD: this.#identity.workload, ALLOCATIONS: JSON.stringify(allocations) };
    const child = spawn(program, rest, { env, stdio: ['ignore', 'inherit', 'inherit'] });
    if (child.pid !== undefined) this.#child = child;
    this.#exited = new Promise((resolve) => child.once('exit', (...ending) => resolve(ending)));
    await once(child, 'spawn');
  }

  /** The report includes the claim id, which makes a late or repeated report harmless. */
  async #report(event, message) {
    if (!this.#stopping) this.#log(message ? `${event} (${message})` : event);
    while (!this.#stopping) {
      try {
        return await berth.report({ type: `instance.${event}`, ...this.#identity, message });
      } catch (error) {
        if (!this.#stopping) console.error(error.message);
        if (!(error instanceof NoAnswer)) return;
      }
    }
  }

  #log(what) {
    console.log(`${this.#identity.workload}/${this.#identity.instance} ${what}`);
  }
}

async function converge(assignments) {
  const listed = new Set(assignments.map(({ claim }) => claim));
  const unlisted = [...instances].filter(([claim]) => !listed.has(claim));
  // Stop before starting: a preempted instance leaves the list as its replacement enters, and must free its resources
  // first.
  await Promise.all(unlisted.map(([, instance]) => instance.stop()));
  for (const [claim] of unlisted) instances.delete(claim);
  // A move is a new claim id, also within this host. Its old process runs on until the new one is reported as started.
  for (const assignment of assignments.filter(({ claim }) => !instances.has(claim))) {
    const instance = new Instance(assignment);
    instances.set(assignment.claim, instance);
    void instance.run(assignment);
  }
}

const ending = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => ending.abort());
const onWait = ({ message }) => console.error(`waiting: ${message}`);
try {
  // Asking for the next list tells Berth that all that was missing from this one has stopped, so `converge` is awaited.
  for await (const { assignments } of berth.assignments(provider, { machineId, signal: ending.signal, onWait }))
    await converge(assignments);
} catch (error) {
  if (!(error instanceof Rejected)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  // Stop all processes. The instances stay assigned, so the next run starts them again.
  await converge([]);
  await berth.close();
}
