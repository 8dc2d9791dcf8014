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
import { heldLines, stuckLines } from '../output/provider-lines.ts';
import { instanceLabel, statusLine } from '../output/result-lines.ts';
import { failWith, printLines, show, showProgress } from '../output/terminal.ts';
import { parseSeconds } from './arguments.ts';
import { addCommand } from './command.ts';
import { type ConfirmOption, confirm, confirmOption, startReportOf } from './confirm.ts';
import { advise } from './output.ts';
import { providersArgument, setProviders, showResultForEach } from './providers.ts';

const POLL_MS = 250;
/** A drain survives a failover of placement-state, so polling retries for long enough to survive one too. */
const RETRY_OPTIONS = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };
/** After this long without progress, the command says what the drain is waiting for or why it is stuck. */
const STALL_MS = 2000;
/** It names no remedy, because none suits every reason. A reason that needs a particular one says so itself. */
const STUCK_HINT = 'The drain goes on by itself once these reasons no longer hold. "berth explain WORKLOAD" says more.';
const EMPTY_DRAIN: DrainDocument = { total: 0, left: 0, moving: 0, stuck: [] };

type Provider = ProviderDocument | ChildDocument;

interface DrainOptions extends ConfirmOption {
  readonly follow: boolean;
  readonly timeout?: number;
}

export function addDrain(program: Command): void {
  const examples = ['drain h1', 'drain h1 --confirm', 'drain h1 h2 --timeout 30m'];
  addCommand(program, 'drain', 'move everything off a host, and follow it until it is empty', examples)
    .addArgument(providersArgument('hosts, devices or pools; "berth providers enable" ends the drain'))
    .addOption(confirmOption().conflicts('follow'))
    .option('--timeout <time>', 'stop following after this long; the drain goes on', parseSeconds)
    .option('--no-follow', 'only start it')
    .clientAction(async (berth, providers: string[], options: DrainOptions) => {
      const result = await setProviders(berth, providers, { status: 'draining' });
      if (result.status !== 'applied' || !options.follow) return showResultForEach(result, providers, options);
      const deadline = performance.now() + 1000 * (options.timeout ?? Number.POSITIVE_INFINITY);
      for (const provider of providers) await followDrain(berth, provider, deadline, options);
    });
}

/** Prints the progress of a drain until it ends, is stuck or times out. With --confirm, reports its moves as done. */
async function followDrain(berth: Berth, name: string, deadline: number, options: DrainOptions): Promise<void> {
  let shown: DrainDocument | undefined;
  let changedAt = performance.now();
  let knownMoves: Move[] = [];
  let advised = false;
  for (;;) {
    const provider = await berth.provider(name, RETRY_OPTIONS);
    const { status, drain = EMPTY_DRAIN } = provider;
    if (status !== 'draining') return failWith(EXIT.refused, `The drain was ended: it is now ${status}.`);

    const changed = !isDeepStrictEqual(drain, shown);
    if (changed) {
      showDrain(name, drain, shown, options);
      [shown, changedAt] = [drain, performance.now()];
    }
    if (drain.moving > 0 && (changed || options.confirm)) {
      const moves = await movesOff(berth, provider);
      await followNewMoves(berth, moves, knownMoves, options);
      knownMoves = moves;
    }
    if (drain.left === 0) return;

    const isStalled = performance.now() - changedAt > STALL_MS;
    if (isStalled && isStuck(drain)) {
      if (!options.json) printLines(stuckLines(drain));
      return failWith(EXIT.unfinished, STUCK_HINT);
    }
    if (performance.now() > deadline) return failWith(EXIT.unfinished, 'Time is up. The drain goes on.');
    if (isStalled && drain.moving > 0 && !options.confirm && !advised) {
      advised = true;
      advise('Waiting for the agents to report the moves. Without agents, "berth confirm" does.', options);
      advise('Ctrl-C stops following; the drain goes on.', options);
    }
    const done = Math.max(0, drain.total - drain.left);
    showProgress(
      `${progressBar(done / (drain.total || 1))} ${done} of ${drain.total} moved, ${drain.moving} under way`,
    );
    await delay(POLL_MS);
  }
}

function showDrain(
  provider: string,
  drain: DrainDocument,
  before: DrainDocument | undefined,
  options: DrainOptions,
): void {
  const [status, text] =
    drain.left === 0
      ? ['drained', `${provider} is empty, and takes nothing until "berth providers enable"`]
      : ['draining', `${provider} has ${formatCount(drain.left, 'instance')} left`];
  const known = new Set(before?.held?.map(instanceLabel));
  const held = drain.held?.filter((each) => !known.has(instanceLabel(each)));
  show({ provider, status, ...drain }, options, () => [
    ...(before?.left === drain.left ? [] : [statusLine(status, text)]),
    ...heldLines({ ...drain, held }),
  ]);
}

async function followNewMoves(berth: Berth, moves: Move[], known: Move[], options: DrainOptions): Promise<void> {
  const knownClaimIds = new Set(known.map(({ claim }) => claim));
  const newMoves = moves.filter(({ claim }) => !knownClaimIds.has(claim));
  if (!options.json) printLines(newMoves.map(moveLine));
  if (options.confirm) await confirm(berth, newMoves.map(startReportOf), options);
}

/** Nothing is moving, and every instance that is left is stuck, as far as the truncated list shows. */
function isStuck({ left, moving, stuck }: DrainDocument): boolean {
  return moving === 0 && stuck.length >= Math.min(left, MAX_STUCK_LISTED);
}

function moveLine(move: Move): string {
  return statusLine('moving', `${instanceLabel(move)} from ${move.from} to ${move.to}`);
}

async function movesOff(berth: Berth, document: Provider): Promise<Move[]> {
  const { provider } = document;
  const moves: Move[] = [];
  for await (const { workload, tenant, instances } of berth.workloads({ host: hostOf(document) }, RETRY_OPTIONS)) {
    for (const { instance, host, allocations, move } of instances) {
      if (move && (host === provider || Object.hasOwn(allocations, provider)))
        moves.push({ workload, tenant, instance, from: host, ...move });
    }
  }
  return moves;
}

/** Returns undefined for a pool, because the instances that use a pool may be on any host. */
function hostOf(document: Provider): string | undefined {
  if ('root' in document) return document.root;
  return document.shared ? undefined : document.provider;
}
