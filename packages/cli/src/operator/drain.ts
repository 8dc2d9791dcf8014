import { setTimeout as delay } from 'node:timers/promises';
import { sumOf } from '@berth/base';
import { EXIT } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import type { Command } from 'commander';
import pMap from 'p-map';
import { progressBar } from '../output/amounts.ts';
import { failWith, showProgress } from '../output/terminal.ts';
import { parseSeconds } from './arguments.ts';
import { addCommand } from './command.ts';
import { type ConfirmOption, confirmOption } from './confirm.ts';
import { DrainFollower, POLL_MS } from './drain-follower.ts';
import { setProviders, showResultForEach } from './set-providers.ts';
import { addStatusOptions, deadlineOption, providersToSet, type StatusOptions } from './statuses.ts';

const POLL_CONCURRENCY = 8;
/** It names no remedy, because none suits every reason. A reason that needs a particular one says so itself. */
const STUCK_HINT = 'The drain goes on by itself once these reasons no longer hold. "berth explain WORKLOAD" says more.';

interface DrainOptions extends ConfirmOption, StatusOptions {
  readonly follow: boolean;
  readonly timeout?: number;
  readonly deadline?: number | false;
}

export function addDrain(program: Command): void {
  const command = addCommand(program, 'drain', 'move everything off hosts, and follow them until they are empty', [
    'drain h1 --confirm',
    'drain h1 h2 --timeout 30m',
    'drain --zone a --rack r1 --dry-run',
    'drain --aggregate old --reason "new disks" --deadline 1h',
  ]);
  addStatusOptions(command, 'hosts, devices or pools, until "berth providers enable"')
    .addOption(deadlineOption())
    .addOption(confirmOption().conflicts('follow'))
    .option('--timeout <time>', 'stop following after this long; the drain goes on', parseSeconds)
    .option('--no-follow', 'only start it')
    .clientAction(async (berth, names: string[], options: DrainOptions) => {
      const { reason, deadline } = options;
      const providers = await providersToSet(berth, names, 'draining', options);
      const fields = { status: 'draining', reason, deadlineSeconds: deadline === false ? null : deadline } as const;
      if (options.dryRun) return (await import('./dry-run.ts')).showDryRun(berth, providers, fields, options);
      const result = await setProviders(berth, providers, fields);
      if (result.status !== 'applied' || !options.follow) return showResultForEach(result, providers, options);
      await followDrains(berth, providers, options);
    });
}

/** Follows them together, because a move off one provider may wait for a move off another. */
async function followDrains(berth: Berth, providers: readonly string[], options: DrainOptions): Promise<void> {
  const end = performance.now() + 1000 * (options.timeout ?? Number.POSITIVE_INFINITY);
  const advice = new Set<string>();
  const all = providers.map((name) => new DrainFollower(berth, name, options, advice));
  let open = all;
  for (;;) {
    await pMap(open, (follower) => follower.poll(), { concurrency: POLL_CONCURRENCY });
    for (const { name, state, status } of open)
      if (state === 'ended') failWith(EXIT.refused, `The drain of ${name} was ended: it is now ${status}.`);
    open = open.filter(({ state }) => state === 'going' || state === 'stuck');
    if (open.length === 0) return;
    if (open.every(({ state }) => state === 'stuck')) {
      for (const follower of open) follower.showStuck();
      return failWith(EXIT.unfinished, STUCK_HINT);
    }
    if (performance.now() > end) return failWith(EXIT.unfinished, 'Time is up. The drain goes on.');
    const total = sumOf(all, ({ drain }) => drain.total);
    const done = total - sumOf(all, ({ drain }) => drain.left);
    const moving = sumOf(open, ({ drain }) => drain.moving);
    showProgress(`${progressBar(done / (total || 1))} ${done} of ${total} moved, ${moving} under way`);
    await delay(POLL_MS);
  }
}
