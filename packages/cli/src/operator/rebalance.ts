import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { describeProgress, type RebalanceDocument, type RebalanceGoal, rebalanceGoal, startReportOf } from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import { type Command, Option } from 'commander';
import { progressBar } from '../output/amounts.ts';
import { describeRebalance, rebalanceLines, stepLine } from '../output/rebalance-lines.ts';
import { statusLine } from '../output/result-lines.ts';
import { failWith, printLines, show, showProgress } from '../output/terminal.ts';
import { parseAmount, parseName, parseSeconds } from './arguments.ts';
import { addCommand, BadInput } from './command.ts';
import { type ConfirmOption, confirm, confirmOption } from './confirm.ts';
import { advise, showResult } from './output.ts';
import { addRequestOptions, type RequestOptions } from './requests.ts';

const POLL_MS = 250;
/** A rebalance survives a failover of placement-state, so polling retries for long enough to survive one too. */
const RETRY_OPTIONS = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };
/** After this long without progress, the command says what the rebalance is waiting for. */
const STALL_MS = 2000;
const PLANNING_FLAGS = ['goal', 'maxMoves'];

interface RebalanceOptions extends RequestOptions, ConfirmOption {
  readonly goal?: RebalanceGoal;
  readonly maxMoves?: number;
  readonly follow?: boolean;
  readonly timeout?: number;
  readonly status?: boolean;
  readonly cancel?: boolean;
}

export function addRebalance(program: Command): void {
  const command = addCommand(
    program,
    'rebalance',
    'move instances, to mend groups and to empty, even out or relieve hosts',
    [
      'rebalance --goal pack --dry-run',
      'rebalance --goal spread --max-moves 5 --follow',
      'rebalance --goal load',
      'rebalance --status',
      'rebalance --cancel',
    ],
  )
    .addOption(
      new Option('--goal <goal>', "load goes by the hosts' heartbeats; the policy's strategy by default").choices(
        rebalanceGoal.options,
      ),
    )
    .option('--max-moves <number>', '20 by default', parseAmount)
    .option('--tenant <name>', "only this tenant's instances, or rebalances", parseName)
    .addOption(new Option('--follow', 'show its progress until it ends').conflicts('dryRun'))
    .option('--timeout <time>', 'stop following after this long; the rebalance goes on', parseSeconds)
    .addOption(confirmOption())
    .addOption(
      new Option('--status', 'start none, and show those under way, or else the last, or the one with --id').conflicts([
        ...PLANNING_FLAGS,
        'dryRun',
      ]),
    )
    .addOption(
      new Option('--cancel', 'start no more moves of those under way, or of the one with --id').conflicts([
        ...PLANNING_FLAGS,
        'status',
      ]),
    );
  addRequestOptions(command).clientAction(async (berth, options: RebalanceOptions) => {
    const follows = Boolean(options.follow || options.confirm);
    if (options.timeout !== undefined && !follows) throw new BadInput('--timeout goes with --follow or --confirm.');
    const act = options.status ? showStatus : options.cancel ? cancel : start;
    const deadline = performance.now() + 1000 * (options.timeout ?? Number.POSITIVE_INFINITY);
    const rebalances = await act(berth, options, follows);
    if (follows) for (const rebalance of rebalances) await follow(berth, rebalance, deadline, options);
  });
}

type Named = Pick<RebalanceDocument, 'id' | 'tenant'>;

async function start(berth: Berth, options: RebalanceOptions, follows: boolean): Promise<Named[]> {
  const { id, dryRun, goal, maxMoves, tenant } = options;
  const result = await berth.rebalance({ goal, maxMoves, tenant, id, dryRun });
  const moving =
    'The moves go in steps, which "berth rebalance --status" shows. Without agents, add --confirm to that.';
  const applied = result.repeat ? undefined : whyNothingMoves(result.before?.hotHosts);
  showResult(result, options, { applied, moving: follows ? undefined : moving });
  return result.status === 'moving' || result.repeat ? [{ id: result.id, tenant: result.tenant }] : [];
}

function whyNothingMoves(hotHosts: number | undefined): string {
  if (hotHosts === undefined) return 'No move would gain anything.';
  return hotHosts === 0
    ? "No host's heartbeat reports a load at the policy's highLoad or above."
    : 'No instance can leave a hot host for one that stays cool. After a move, both its hosts are left alone for a minute.';
}

async function showStatus(berth: Berth, options: RebalanceOptions, follows: boolean): Promise<Named[]> {
  const { id, tenant } = options;
  const all = await berth.rebalances({ id, tenant });
  const active = all.filter(({ endedAt }) => !endedAt);
  const shown = active.length > 0 ? active : all.slice(0, 1);
  if (id !== undefined && all.length === 0) failWith(EXIT.refused, `No recent rebalance has the id ${id}.`);
  else if (all.length === 0) advise('No rebalance is under way, or has ended in the last hour.', options);
  if (!follows) for (const rebalance of shown) show(rebalance, options, rebalanceLines);
  return shown;
}

async function cancel(berth: Berth, options: RebalanceOptions): Promise<Named[]> {
  const { id, dryRun, tenant } = options;
  const active = (await berth.rebalances({ id, tenant })).filter(({ endedAt }) => !endedAt);
  const result = await berth.cancelRebalance({ tenant, rebalance: id, dryRun });
  showResult(result, options, {
    applied: result.warnings ? undefined : 'No further move starts. Those under way finish.',
  });
  return active;
}

/** Prints each change of a move until the rebalance ends, is stuck or times out. With --confirm, completes its moves. */
async function follow(berth: Berth, named: Named, deadline: number, options: RebalanceOptions): Promise<void> {
  let shown: RebalanceDocument | undefined;
  let changedAt = performance.now();
  let hasExplained = false;
  for (;;) {
    const found = await berth.rebalances({ id: named.id, tenant: named.tenant }, RETRY_OPTIONS);
    const rebalance = found.find(({ tenant }) => tenant === named.tenant);
    if (!rebalance) return advise('The rebalance has ended, and is no longer stored.', options);
    const { moves, progress, endedAt, stuck } = rebalance;
    if (!isDeepStrictEqual(progress, shown?.progress)) {
      const changed = moves.filter(({ state }, index) => state !== (shown?.moves[index]?.state ?? 'pending'));
      show(rebalance, options, () => changed.map(stepLine));
      const started = changed.filter(({ state }) => state === 'moving');
      if (options.confirm) await confirm(berth, started.map(startReportOf), options);
      [shown, changedAt, hasExplained] = [rebalance, performance.now(), false];
    }
    if (endedAt) return showEnd(rebalance, options);

    const isStalled = performance.now() - changedAt > STALL_MS;
    if (isStalled && !hasExplained && progress.moving === 0 && !options.json)
      printLines(moves.filter(({ state }) => state === 'pending').map(stepLine));
    else if (isStalled && !hasExplained && progress.done === 0)
      advise('Waiting for the agents to report the moves. Ctrl-C stops following; the rebalance goes on.', options);
    hasExplained ||= isStalled;
    if (isStalled && stuck)
      return failWith(
        EXIT.unfinished,
        'It goes on once these reasons no longer hold. "berth rebalance --cancel" ends it.',
      );
    if (performance.now() > deadline) return failWith(EXIT.unfinished, 'Time is up. The rebalance goes on.');
    showProgress(
      `${progressBar(1 - (progress.pending + progress.moving) / progress.total)} ${describeProgress(progress)}`,
    );
    await delay(POLL_MS);
  }
}

function showEnd(rebalance: RebalanceDocument, { json, cancel: isOwnCancel }: RebalanceOptions): void {
  if (!json) printLines([statusLine(rebalance.status, describeRebalance(rebalance))]);
  if (rebalance.progress.done < rebalance.progress.total && !isOwnCancel) process.exitCode ||= EXIT.refused;
}
