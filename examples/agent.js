// An agent that runs its host's assignments as processes: node examples/agent.js [HOST]
// A boot's spec is {command: [PROGRAM, ...ARGUMENTS]}. Whoever may boot can thus run anything as this user.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { connect, NoAnswer, Rejected } from 'berth';

const STOP_GRACE_MS = 10_000;

const provider = process.argv[2] ?? hostname();
const { BERTH_URL, BERTH_TOKEN, PATH } = process.env;
const berth = await connect({ url: BERTH_URL || 'http://127.0.0.1:7420', token: BERTH_TOKEN || undefined });

/** By claim. One that has ended stays here for as long as it is listed, so that it isn't started again. */
const instances = new Map();

class Instance {
  #about;
  #child;
  #exited;
  #stopping = false;

  constructor({ workload, instance, claim }) {
    this.#about = { provider, workload, instance, claim };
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
    const overdue = setTimeout(() => this.#child.kill('SIGKILL'), STOP_GRACE_MS);
    await this.#exited;
    clearTimeout(overdue);
    this.#say('stopped');
  }

  async #start(spec, allocations) {
    if (!Array.isArray(spec?.command)) throw new Error('its spec has no list named command');
    const [program, ...rest] = spec.command;
    // The agent's own environment holds its token.
    const env = { PATH, WORKLOAD: this.#about.workload, ALLOCATIONS: JSON.stringify(allocations) };
    const child = spawn(program, rest, { env, stdio: ['ignore', 'inherit', 'inherit'] });
    if (child.pid !== undefined) this.#child = child;
    this.#exited = new Promise((resolve) => child.once('exit', (...ending) => resolve(ending)));
    await once(child, 'spawn');
  }

  /** It echoes the claim, which makes a late or repeated report harmless. */
  async #report(event, message) {
    if (!this.#stopping) this.#say(message ? `${event} (${message})` : event);
    while (!this.#stopping) {
      try {
        return await berth.report({ type: `instance.${event}`, ...this.#about, message });
      } catch (error) {
        if (!this.#stopping) console.error(error.message);
        if (!(error instanceof NoAnswer)) return;
      }
    }
  }

  #say(what) {
    console.log(`${this.#about.workload}/${this.#about.instance} ${what}`);
  }
}

async function converge(assignments) {
  const listed = new Set(assignments.map(({ claim }) => claim));
  const unlisted = [...instances].filter(([claim]) => !listed.has(claim));
  // What a boot evicts leaves the list as that boot enters it, and must be gone before its room is used.
  await Promise.all(unlisted.map(([, instance]) => instance.stop()));
  for (const [claim] of unlisted) instances.delete(claim);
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
  for await (const { assignments } of berth.assignments(provider, { signal: ending.signal, onWait }))
    await converge(assignments);
} catch (error) {
  if (!(error instanceof Rejected)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  // They stay assigned, so the next run starts them again.
  await converge([]);
  await berth.close();
}
