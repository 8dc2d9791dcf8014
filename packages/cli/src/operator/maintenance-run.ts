import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { MAINTENANCE_LEASE_SECONDS, type MaintenanceStep, type ProviderDocument, type Result } from '@berth/api';
import { FatalError } from '@berth/base';
import { escapeUnprintable } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import pMap from 'p-map';
import { progressBar } from '../output/amounts.ts';
import { statusLine } from '../output/result-lines.ts';
import { clearProgress, type JsonOption, printError, show, showProgress } from '../output/terminal.ts';
import type { ConfirmOption } from './confirm.ts';
import { DrainFollower, POLL_MS, RETRY_OPTIONS, STALL_MS } from './drain-follower.ts';
import type { HostCommand } from './host-command.ts';
import { type ProviderFields, setProviders } from './set-providers.ts';

const LEASE_MS = MAINTENANCE_LEASE_SECONDS * 1000;
const TAKEOVER_RETRY_MS = 1000;
/** The cell forgets the hosts that are pending after a day, and later those that are done. */
const REFRESH_MS = 12 * 3_600_000;
const MAX_REASON_LENGTH = 255;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface RunOptions extends ConfirmOption {
  readonly atATime: number;
  readonly timeout: number;
  readonly settle?: number;
  readonly deadline?: number;
  readonly reason?: string;
  readonly restart?: boolean;
}

interface Hosts {
  /** Those that an earlier run has left out of service. */
  readonly held: readonly ProviderDocument[];
  readonly pending: readonly string[];
  readonly done: readonly string[];
  readonly skipped: readonly string[];
}

type Outcome = { status: 'finished' | 'stopped' } & Record<'done' | 'skipped' | 'failed', string[]>;

/** A step went wrong on one host. The message says how. */
class HostFailure extends Error {}

/** The run is stopping, and leaves this host where it is. */
class Stopping extends Error {}

export function showStep(provider: string, status: string, message: string, options: JsonOption): void {
  show({ provider, status, message }, options, () => [statusLine(status, `${provider}: ${message}`)]);
}

/** One process's part in a rolling maintenance. It records each step in the cell before it takes it. */
export class MaintenanceRun {
  readonly #berth: Berth;
  readonly #command: HostCommand;
  readonly #options: RunOptions;
  readonly #runner = randomUUID();
  readonly #outcome: Outcome = { status: 'stopped', done: [], skipped: [], failed: [] };
  readonly #pending = new Set<string>();
  /** The hosts that are being worked on, with their steps. */
  readonly #active = new Map<string, MaintenanceStep>();
  readonly #stuck = new Set<string>();
  readonly #advice = new Set<string>();
  #total = 0;
  #isInterrupted = false;
  #error: unknown;
  #enabledAt = Number.NEGATIVE_INFINITY;
  #refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(berth: Berth, command: HostCommand, options: RunOptions) {
    this.#berth = berth;
    this.#command = command;
    this.#options = options;
  }

  async carryOut({ held, pending, done, skipped }: Hosts): Promise<Outcome> {
    const outcome = Object.assign(this.#outcome, { done: [...done], skipped: [...skipped] });
    const steps = new Map(held.map(({ provider, maintenance }) => [provider, maintenance?.step as MaintenanceStep]));
    this.#total = held.length + pending.length + done.length;
    for (const host of pending) this.#pending.add(host);
    for (const [host, step] of steps) await this.#takeOver(host, step);
    await this.#refresh();

    const stopListening = (): void => {
      for (const signal of SIGNALS) process.off(signal, interrupt);
    };
    const interrupt = (): void => {
      stopListening();
      this.#isInterrupted = true;
      printError('Stopping once the commands that are running have ended. Ctrl-C again stops at once.');
    };
    for (const signal of SIGNALS) process.on(signal, interrupt);
    const maintain = (host: string): Promise<void> =>
      this.#maintain(host, steps.get(host)).catch((error: unknown) => {
        this.#error ??= error;
      });
    await pMap([...steps.keys(), ...pending], maintain, { concurrency: this.#options.atATime });
    stopListening();
    if (this.#error) throw this.#error;
    if (outcome.done.length + outcome.skipped.length < this.#total + skipped.length) return outcome;
    // Without its progress, the same command is a new run next time.
    await setProviders(this.#berth, [...outcome.done, ...outcome.skipped], { maintenance: null }, RETRY_OPTIONS);
    return { ...outcome, status: 'finished' };
  }

  get #isStopping(): boolean {
    return this.#isInterrupted || this.#outcome.failed.length > 0 || this.#error !== undefined;
  }

  /** A runner that was killed holds its hosts until its lease ends. One that is alive renews it. */
  async #takeOver(host: string, step: MaintenanceStep): Promise<void> {
    const end = performance.now() + LEASE_MS + TAKEOVER_RETRY_MS;
    for (let attempt = 0; ; attempt++) {
      const { reason } = await this.#record([host], step);
      if (!reason) return;
      if (reason.code !== 'in-use' || performance.now() > end) {
        // A runner that is alive may have enabled the host meanwhile.
        const why = attempt > 0 ? `another berth maintain was at work on ${host}` : reason.message;
        throw new FatalError(`Nothing was done: ${why}.`);
      }
      if (attempt === 0)
        printError(`Waiting up to ${MAINTENANCE_LEASE_SECONDS} s to see if an earlier run is still at work.`);
      await delay(TAKEOVER_RETRY_MS);
    }
  }

  async #refresh(): Promise<void> {
    if (performance.now() - this.#refreshedAt < REFRESH_MS) return;
    this.#refreshedAt = performance.now();
    for (const [hosts, step] of [
      [[...this.#pending], 'pending'],
      [this.#outcome.done, 'done'],
    ] as const) {
      const { reason } = hosts.length > 0 ? await this.#record(hosts, step) : {};
      if (reason) throw new FatalError(`The run can't go on: ${reason.message}.`);
    }
  }

  async #maintain(host: string, earlierStep: MaintenanceStep | undefined): Promise<void> {
    if (this.#isStopping) return void (earlierStep && (await this.#record([host], earlierStep, {}, true)));
    this.#pending.delete(host);
    const { deadline: deadlineSeconds, reason = 'maintenance', restart, json } = this.#options;
    try {
      if (earlierStep !== 'checking' || restart) {
        const refusal = (await this.#record([host], 'draining', { status: 'draining', reason, deadlineSeconds }))
          .reason;
        if (refusal && refusal.code !== 'in-use' && !earlierStep) return this.#skip(host, refusal.message);
        await this.#takeStep(host, 'draining', () => this.#drain(host));
        await this.#takeStep(host, 'running', async () => {
          showStep(host, 'running', 'the command', this.#options);
          clearProgress();
          const failure = await this.#command.run(host, json);
          if (failure) throw this.#isInterrupted ? new Stopping() : new HostFailure(failure);
        });
      }
      await this.#takeStep(host, 'checking', () => this.#waitUntilWell(host));
      await this.#require(host, 'done', { status: 'enabled', reason: shortReason(`${reason} is done`) });
      this.#enabledAt = performance.now();
      showStep(host, 'done', `enabled again, ${this.#outcome.done.push(host)} of ${this.#total}`, this.#options);
    } catch (error) {
      if (error instanceof HostFailure) await this.#fail(host, error.message);
      else if (error instanceof Stopping) await this.#leave(host, earlierStep);
      else throw error;
    } finally {
      this.#active.delete(host);
      this.#stuck.delete(host);
    }
    await this.#refresh();
  }

  /** Renews the lease during the work. If that is refused, so is the next step. */
  async #takeStep(host: string, step: MaintenanceStep, work: () => Promise<void>): Promise<void> {
    this.#active.set(host, step);
    await this.#require(host, step);
    const ended = new AbortController();
    const renew = async (): Promise<void> => {
      for (;;) await delay(LEASE_MS / 3, undefined, ended).then(() => this.#record([host], step));
    };
    const [worked] = await Promise.allSettled([work().finally(() => ended.abort()), renew()]);
    if (worked.status === 'rejected') throw worked.reason;
  }

  /** A drain that is stuck may get the room of another host of the run, so it fails only when they all are. */
  async #drain(host: string): Promise<void> {
    const follower = new DrainFollower(this.#berth, host, this.#options, this.#advice);
    for (; ; await this.#pause()) {
      await follower.poll();
      if (this.#isStopping) throw new Stopping();
      const { state, drain } = follower;
      if (state === 'ended') throw new HostFailure(`someone else has set it to ${follower.status}`);
      if (state === 'empty' && (!drain.stopping || this.#options.confirm)) return;
      this.#stuck[state === 'stuck' ? 'add' : 'delete'](host);
      if (this.#stuck.size < this.#active.size || performance.now() - this.#enabledAt < STALL_MS) continue;
      follower.showStuck();
      throw new HostFailure(`its drain is stuck, with ${drain.left} left: ${drain.stuck[0]?.reason.message}`);
    }
  }

  async #waitUntilWell(host: string): Promise<void> {
    const { timeout } = this.#options;
    const end = performance.now() + timeout * 1000;
    for (let shown: string | undefined; ; await this.#pause()) {
      const problem = problemOf((await this.#berth.provider(host, RETRY_OPTIONS)) as ProviderDocument);
      if (!problem) return;
      if (problem !== shown) showStep(host, 'waiting', problem, this.#options);
      shown = problem;
      if (this.#isInterrupted) throw new Stopping();
      if (performance.now() > end) throw new HostFailure(`after ${timeout} s ${problem}`);
    }
  }

  #pause(): Promise<void> {
    const { length } = this.#outcome.done;
    const steps = [...this.#active].map(([host, step]) => `${host} ${step}`).join(', ');
    showProgress(`${progressBar(length / this.#total)} ${length} of ${this.#total} done; ${steps}`);
    return delay(POLL_MS);
  }

  #skip(host: string, why: string): void {
    this.#outcome.skipped.push(host);
    showStep(host, 'skipped', why, this.#options);
  }

  async #fail(host: string, why: string): Promise<void> {
    this.#outcome.failed.push(host);
    const { reason } = this.#options;
    const text = shortReason(`maintenance failed: ${why}${reason ? ` (${reason})` : ''}`);
    const { status } = await this.#record([host], 'failed', { status: 'disabled', reason: text }, true);
    showStep(
      host,
      'failed',
      `${why}; it ${status === 'applied' ? 'stays disabled' : 'is left as it is'}`,
      this.#options,
    );
  }

  /** After another host's failure, a host that no command has touched goes back into service. */
  async #leave(host: string, earlierStep: MaintenanceStep | undefined): Promise<void> {
    const step = this.#active.get(host) as MaintenanceStep;
    const returns = !this.#isInterrupted && step === 'draining' && !earlierStep;
    if (returns) await this.#record([host], 'pending', { status: 'enabled' });
    else await this.#record([host], step, {}, true);
    showStep(
      host,
      'stopped',
      returns ? 'enabled again, without the command' : 'it stays out of service',
      this.#options,
    );
  }

  async #require(host: string, step: MaintenanceStep, fields?: ProviderFields): Promise<void> {
    const { reason } = await this.#record([host], step, fields);
    if (reason) throw new HostFailure(reason.message);
  }

  #record(hosts: readonly string[], step: MaintenanceStep, fields?: ProviderFields, release?: true): Promise<Result> {
    const { settle: settleSeconds } = this.#options;
    const maintenance = { run: this.#command.digest, step, runner: this.#runner, settleSeconds, release };
    return setProviders(this.#berth, hosts, { ...fields, maintenance }, RETRY_OPTIONS);
  }
}

function problemOf({ down, available, maintenance, conflicts }: ProviderDocument): string | undefined {
  const conflict = conflicts?.[0] ? `, and ${conflicts[0].message}` : '';
  if (down) return `it is down${conflict}`;
  if (maintenance?.awaitsReport) return `it has not reported since it had time to settle (--settle)${conflict}`;
  return available ? undefined : 'it reports that it is not available';
}

function shortReason(text: string): string {
  return [...escapeUnprintable(text)].slice(0, MAX_REASON_LENGTH).join('');
}
