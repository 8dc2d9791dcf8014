import type { Assignment, AssignmentsDocument } from '@berth/api';
import { type Context, Notifier, VirtualClock } from '@berth/base';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Agent } from './agent.ts';
import type { AssignedInstance, Driver, Label, LocalInstance } from './driver/driver.ts';

export function listed(workload: string, claim: string, fields: Partial<Assignment> = {}): Assignment {
  return {
    uid: workload,
    workload,
    instance: 0,
    claim,
    state: 'starting',
    allocations: { h1: { VCPU: 1 } },
    ...fields,
  };
}

/** A host whose driver and cell only note what the agent asks of them. */
export class ScriptedHost {
  readonly clock = new VirtualClock();
  readonly locals = new Map<string, LocalInstance>();
  /** A call that is named here, such as `stop c1`, takes that many milliseconds, or fails with that message. */
  readonly outcomes = new Map<string, number | string>();
  readonly #changed = new Notifier(this.clock);
  readonly #driver: Driver;
  #events: string[] = [];
  #document: AssignmentsDocument = { cell: 'one', revision: 1, assignments: [] };
  #stop = async (): Promise<void> => {};
  heartbeat = async (): Promise<void> => {};
  isReachable = true;
  isRefused = false;
  updatesLive = true;
  /** The revision that the agent last polled with. */
  confirmed = 0;
  watchdog: { killInMs: number } | undefined;

  constructor({ movesLive = false } = {}) {
    const bringUp = async (call: string, { label }: AssignedInstance, context: Context) => {
      await this.#call(`${call} ${label.claim}`, context);
      this.locals.set(label.uid, { label, state: 'running' });
    };
    this.#driver = {
      list: async (context) => this.#call('list', context, false).then(() => [...this.locals.values()]),
      watch: async (onChange, { signal }) => {
        const end = this.#changed.listen(onChange);
        await new Notifier(this.clock).wait(signal).finally(end);
      },
      start: (instance, context) => bringUp('start', instance, context),
      update: async (_, instance, context) => this.updatesLive && bringUp('update', instance, context).then(() => true),
      stop: async (label, { keepData }, context) => {
        await this.#call(`${keepData ? 'stop' : 'remove'} ${label.claim}`, context);
        if (keepData) this.locals.set(label.uid, { label, state: 'stopped' });
        else this.locals.delete(label.uid);
      },
      clean: (claim, context) => this.#call(`clean ${claim}`, context),
      prunePools: (_, context) => this.#call('prune', context),
      move: movesLive ? (instance, _, context) => bringUp('move', instance, context) : undefined,
    };
    onTestFinished(() => this.#stop());
  }

  /** Starts the agent, after it has ended the one before. */
  async startAgent({ removeUnknown = false, evacuateAfterSeconds = undefined as number | undefined } = {}) {
    await this.#stop();
    const controller = new AbortController();
    const context = {
      clock: this.clock,
      random: () => 0.5,
      logger: pino({ enabled: false }),
      signal: controller.signal,
    };
    const onChange = (terms: { killInMs: number } | undefined) => {
      this.watchdog = terms;
    };
    const agent = new Agent(
      {
        graceMs: 30_000,
        removeUnknown,
        lease: { now: () => this.clock.now(), evacuateAfterSeconds, onChange },
        driverFor: () => this.#driver,
        connectionFor: () => ({
          assignments: (inner) => this.#follow(inner),
          report: async ({ type, claim, ...rest }, { signal }) => {
            await this.#changed.until(() => this.isReachable, signal);
            this.#events.push([type.split('.')[1], claim, 'message' in rest && rest.message].filter(Boolean).join(' '));
          },
          shares: async () => ({ cell: 'one', shares: [] }),
        }),
      },
      context,
    );
    const ended = agent.run();
    this.#stop = () => Promise.resolve(controller.abort()).then(() => ended);
    const publish = agent.observing(async () => (this.isRefused ? [{ provider: 'h1', message: 'a conflict' }] : []));
    this.heartbeat = async () =>
      void (await publish([], [{ type: 'provider.inventory', provider: 'h1', ttlSeconds: 90 }]));
    if (this.isReachable) await this.heartbeat();
    return this.after(0);
  }

  assign(assignments: Assignment[], fields: Partial<AssignmentsDocument> = {}): Promise<string[]> {
    const { cleaning: _, ...before } = this.#document;
    this.#document = { ...before, revision: before.revision + 1, assignments, ...fields };
    return this.after(0);
  }

  /** Changes an instance behind the agent's back. */
  becomes(uid: string, change: Omit<LocalInstance, 'label'> | undefined): Promise<string[]> {
    if (change) this.locals.set(uid, { label: this.locals.get(uid)?.label as Label, ...change });
    else this.locals.delete(uid);
    return this.after(0);
  }

  get isConfirmed(): boolean {
    return this.confirmed === this.#document.revision;
  }

  /** Lets the time pass, and gives the calls that have ended and the reports since the last look. */
  async after(ms: number): Promise<string[]> {
    this.#changed.notify();
    await this.clock.advance(ms);
    return this.#events.splice(0);
  }

  async #call(name: string, { signal }: Context, isNoted = true): Promise<void> {
    const outcome = this.outcomes.get(name);
    if (typeof outcome === 'string') throw new Error(outcome);
    if (outcome) await new Notifier(this.clock).wait(signal, outcome);
    if (isNoted) this.#events.push(signal.aborted ? `${name} aborted` : name);
    signal.throwIfAborted();
  }

  async *#follow({ signal }: Context): AsyncIterable<AssignmentsDocument> {
    for (let revision = 0; ; this.confirmed = revision) {
      await this.#changed.until(() => this.isReachable && this.#document.revision !== revision, signal);
      revision = this.#document.revision;
      yield this.#document;
    }
  }
}
