import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Berth } from '@berth/client/library';
import {
  type ChildDocument,
  counted,
  type DrainDocument,
  MOST_STUCK_LISTED,
  type Move,
  type ProviderDocument,
} from '@berth/contracts';
import type { Command } from 'commander';
import { bar } from '../amounts.ts';
import { EXIT } from '../failure.ts';
import { statusLine } from '../result-lines.ts';
import { printError, printLines, showProgress } from '../terminal.ts';
import { name, seconds } from './arguments.ts';
import { cellCommand, onCell } from './command.ts';
import { arrivalOf, type ConfirmOption, confirm, confirmOption } from './confirm.ts';
import { advise, show, showResult } from './output.ts';
import { stuckLines } from './provider-lines.ts';

const POLL_MS = 250;
/** A drain outlasts a takeover, so its follower does too. */
const PATIENCE = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };
/** When nothing has changed for this long, the user is told why, or what is awaited. */
const QUIET_MS = 2000;
const EMPTY: DrainDocument = { total: 0, left: 0, moving: 0, stuck: [] };

type Provider = ProviderDocument | ChildDocument;

interface DrainOptions extends ConfirmOption {
  readonly follow: boolean;
  readonly timeout?: number;
}

export function addDrain(program: Command): void {
  cellCommand(program, 'drain', 'move everything off a host, and follow it until it is empty', [
    'drain h1',
    'drain h1 --confirm',
    'drain h1 --timeout 30m',
  ])
    .argument('<provider>', 'a host, a device or a pool; "berth providers enable" ends the drain', name)
    .addOption(confirmOption().conflicts('follow'))
    .option('--timeout <time>', 'stop following after this long; the drain goes on', seconds)
    .option('--no-follow', 'only start it')
    .action(onCell(drain));
}

async function drain(berth: Berth, provider: string, options: DrainOptions): Promise<void> {
  const result = await berth.command({ type: 'provider.set', provider, status: 'draining' });
  if (result.status !== 'applied' || !options.follow) return showResult(result, options);
  process.exitCode = await new DrainFollower(berth, provider, options).run();
}

class DrainFollower {
  readonly #berth: Berth;
  readonly #name: string;
  readonly #options: DrainOptions;
  #shown: DrainDocument | undefined;
  #changedAt = performance.now();
  #claims = new Set<string | undefined>();
  #advised = false;

  constructor(berth: Berth, provider: string, options: DrainOptions) {
    this.#berth = berth;
    this.#name = provider;
    this.#options = options;
  }

  /** Gives the exit status. */
  async run(): Promise<number> {
    const deadline = performance.now() + 1000 * (this.#options.timeout ?? Number.POSITIVE_INFINITY);
    for (;;) {
      const provider = await this.#berth.provider(this.#name, PATIENCE);
      const { status, drain = EMPTY } = provider;
      if (status !== 'draining') return this.#end(EXIT.refused, `The drain was ended: it is now ${status}.`);
      const changed = this.#showChanges(drain);
      if (drain.moving > 0 && (changed || this.#options.confirm))
        await this.#followMoves(await movesOff(this.#berth, provider));
      if (drain.left === 0) return 0;
      if (this.#quiet && isStuck(drain)) return this.#giveUp(drain);
      if (performance.now() > deadline) return this.#end(EXIT.unfinished, 'Time is up. The drain goes on.');
      if (this.#quiet && drain.moving > 0 && !this.#options.confirm) this.#adviseOnce();
      const done = Math.max(0, drain.total - drain.left);
      showProgress(
        `${bar(done / (drain.total || 1))} ${done} of ${drain.total} moved, ${drain.moving} under way`,
      );
      await delay(POLL_MS);
    }
  }

  get #quiet(): boolean {
    return performance.now() - this.#changedAt > QUIET_MS;
  }

  #showChanges(drain: DrainDocument): boolean {
    const before = this.#shown;
    if (isDeepStrictEqual(drain, before)) return false;
    [this.#shown, this.#changedAt] = [drain, performance.now()];
    const status = drain.left === 0 ? 'drained' : 'draining';
    show({ provider: this.#name, status, ...drain }, this.#options, () =>
      before?.left === drain.left ? [] : [statusLine(status, describe(this.#name, drain))],
    );
    return true;
  }

  async #followMoves(moves: readonly Move[]): Promise<void> {
    const fresh = moves.filter(({ claim }) => !this.#claims.has(claim));
    this.#claims = new Set(moves.map(({ claim }) => claim));
    if (!this.#options.json) printLines(fresh.map(moveLine));
    if (this.#options.confirm) await confirm(this.#berth, fresh.map(arrivalOf), this.#options);
  }

  #adviseOnce(): void {
    if (this.#advised) return;
    this.#advised = true;
    advise(
      'Waiting for the agents to report the moves. Without agents, "berth confirm" does.',
      this.#options,
    );
    advise('Ctrl-C stops following; the drain goes on.', this.#options);
  }

  #giveUp(drain: DrainDocument): number {
    if (!this.#options.json) printLines(stuckLines(drain));
    return this.#end(EXIT.unfinished, 'Make room and the drain goes on by itself, or move or release them.');
  }

  #end(status: number, why: string): number {
    printError(why);
    return status;
  }
}

function isStuck({ left, moving, stuck }: DrainDocument): boolean {
  return moving === 0 && stuck.length >= Math.min(left, MOST_STUCK_LISTED);
}

function describe(provider: string, { left }: DrainDocument): string {
  return left === 0
    ? `${provider} is empty, and takes nothing until "berth providers enable"`
    : `${provider} has ${counted(left, 'instance')} left`;
}

function moveLine({ workload, instance, from, to }: Move): string {
  return statusLine('moving', `${workload} #${instance} from ${from} to ${to}`);
}

async function movesOff(berth: Berth, document: Provider): Promise<Move[]> {
  const { provider } = document;
  const moves: Move[] = [];
  for await (const { workload, instances } of berth.workloads({ host: hostOf(document) }, PATIENCE)) {
    for (const { instance, host, allocations, move } of instances) {
      if (move && (host === provider || Object.hasOwn(allocations, provider)))
        moves.push({ workload, instance, from: host, ...move });
    }
  }
  return moves;
}

/** What draws on a pool may be on any host. */
function hostOf(document: Provider): string | undefined {
  if ('root' in document) return document.root;
  return document.shared ? undefined : document.provider;
}
