import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  type ChildDocument,
  type DrainDocument,
  formatCount,
  MAX_STUCK_LISTED,
  type Move,
  type ProviderDocument,
} from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import type { Command } from 'commander';
import { progressBar } from '../output/amounts.ts';
import { stuckLines } from '../output/provider-lines.ts';
import { statusLine } from '../output/result-lines.ts';
import { printError, printLines, showProgress } from '../output/terminal.ts';
import { parseName, parseSeconds } from './arguments.ts';
import { operatorCommand, withClient } from './command.ts';
import { type ConfirmOption, confirm, confirmOption, startReportOf } from './confirm.ts';
import { advise, show, showResult } from './output.ts';

const POLL_MS = 250;
/** A drain survives a failover of placement-state, so polling retries for long enough to survive one too. */
const RETRY_OPTIONS = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };
/** After this long without progress, the command says what the drain is waiting for or why it is stuck. */
const STALL_MS = 2000;
const EMPTY_DRAIN: DrainDocument = { total: 0, left: 0, moving: 0, stuck: [] };

type Provider = ProviderDocument | ChildDocument;

interface DrainOptions extends ConfirmOption {
  readonly follow: boolean;
  readonly timeout?: number;
}

export function addDrain(program: Command): void {
  operatorCommand(program, 'drain', 'move everything off a host, and follow it until it is empty', [
    'drain h1',
    'drain h1 --confirm',
    'drain h1 --timeout 30m',
  ])
    .argument('<provider>', 'a host, a device or a pool; "berth providers enable" ends the drain', parseName)
    .addOption(confirmOption().conflicts('follow'))
    .option('--timeout <time>', 'stop following after this long; the drain goes on', parseSeconds)
    .option('--no-follow', 'only start it')
    .action(withClient(drain));
}

async function drain(berth: Berth, provider: string, options: DrainOptions): Promise<void> {
  const result = await berth.command({ type: 'provider.set', provider, status: 'draining' });
  if (result.status !== 'applied' || !options.follow) return showResult(result, options);
  process.exitCode = await new DrainWatcher(berth, provider, options).run();
}

/** Prints the progress of a drain and, with --confirm, reports its moves as done. */
class DrainWatcher {
  readonly #berth: Berth;
  readonly #name: string;
  readonly #options: DrainOptions;
  #shown: DrainDocument | undefined;
  #changedAt = performance.now();
  #seenClaimIds = new Set<string | undefined>();
  #advised = false;

  constructor(berth: Berth, provider: string, options: DrainOptions) {
    this.#berth = berth;
    this.#name = provider;
    this.#options = options;
  }

  /** Polls the provider until the drain ends, is stuck or times out. Returns the exit status. */
  async run(): Promise<number> {
    const deadline = performance.now() + 1000 * (this.#options.timeout ?? Number.POSITIVE_INFINITY);
    for (;;) {
      const provider = await this.#berth.provider(this.#name, RETRY_OPTIONS);
      const { status, drain = EMPTY_DRAIN } = provider;
      if (status !== 'draining') return this.#end(EXIT.refused, `The drain was ended: it is now ${status}.`);
      const changed = this.#showChanges(drain);
      if (drain.moving > 0 && (changed || this.#options.confirm))
        await this.#followMoves(await movesOff(this.#berth, provider));
      if (drain.left === 0) return 0;
      if (this.#isStalled && isStuck(drain)) return this.#reportStuck(drain);
      if (performance.now() > deadline) return this.#end(EXIT.unfinished, 'Time is up. The drain goes on.');
      if (this.#isStalled && drain.moving > 0 && !this.#options.confirm) this.#adviseOnce();
      const done = Math.max(0, drain.total - drain.left);
      showProgress(
        `${progressBar(done / (drain.total || 1))} ${done} of ${drain.total} moved, ${drain.moving} under way`,
      );
      await delay(POLL_MS);
    }
  }

  get #isStalled(): boolean {
    return performance.now() - this.#changedAt > STALL_MS;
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
    const newMoves = moves.filter(({ claim }) => !this.#seenClaimIds.has(claim));
    this.#seenClaimIds = new Set(moves.map(({ claim }) => claim));
    if (!this.#options.json) printLines(newMoves.map(moveLine));
    if (this.#options.confirm) await confirm(this.#berth, newMoves.map(startReportOf), this.#options);
  }

  #adviseOnce(): void {
    if (this.#advised) return;
    this.#advised = true;
    advise('Waiting for the agents to report the moves. Without agents, "berth confirm" does.', this.#options);
    advise('Ctrl-C stops following; the drain goes on.', this.#options);
  }

  #reportStuck(drain: DrainDocument): number {
    if (!this.#options.json) printLines(stuckLines(drain));
    return this.#end(EXIT.unfinished, 'Make room and the drain goes on by itself, or move or release them.');
  }

  #end(status: number, message: string): number {
    printError(message);
    return status;
  }
}

/** Nothing is moving, and every instance that is left is stuck, as far as the truncated list shows. */
function isStuck({ left, moving, stuck }: DrainDocument): boolean {
  return moving === 0 && stuck.length >= Math.min(left, MAX_STUCK_LISTED);
}

function describe(provider: string, { left }: DrainDocument): string {
  return left === 0
    ? `${provider} is empty, and takes nothing until "berth providers enable"`
    : `${provider} has ${formatCount(left, 'instance')} left`;
}

function moveLine({ workload, instance, from, to }: Move): string {
  return statusLine('moving', `${workload} #${instance} from ${from} to ${to}`);
}

async function movesOff(berth: Berth, document: Provider): Promise<Move[]> {
  const { provider } = document;
  const moves: Move[] = [];
  for await (const { workload, instances } of berth.workloads({ host: hostOf(document) }, RETRY_OPTIONS)) {
    for (const { instance, host, allocations, move } of instances) {
      if (move && (host === provider || Object.hasOwn(allocations, provider)))
        moves.push({ workload, instance, from: host, ...move });
    }
  }
  return moves;
}

/** Returns undefined for a pool, because the instances that use a pool may be on any host. */
function hostOf(document: Provider): string | undefined {
  if ('root' in document) return document.root;
  return document.shared ? undefined : document.provider;
}
