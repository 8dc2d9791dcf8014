import { type Result, stringifyJson } from '@berth/api';
import { runUntilFirstExit } from '@berth/base';
import { NO_PLUGINS } from '@berth/engine';
import { startVirtualCluster } from '@berth/simulator';
import { type Fleet, LedgerFollower, type StateStore } from '@berth/state';
import { DesiredFleet } from './desired-fleet.ts';
import type { PlanOptions } from './planned-change.ts';
import { commandsOf, type Preview, previewChanges } from './preview.ts';
import { describeRemark } from './preview-lines.ts';
import { addFleetFile, type FleetFiles } from './read-files.ts';

/** By name: a file's text, or its messages, which get a line each. */
export type Files = Record<string, string | object[]>;

export function host(provider: string, fields: object = {}): object {
  return { type: 'provider.inventory', provider, inventory: { VCPU: 8 }, ...fields };
}

export function read(contents: Files): FleetFiles {
  const files: FleetFiles = { desired: new DesiredFleet(), emptyFiles: [], isIncomplete: false };
  for (const [name, content] of Object.entries(contents))
    addFleetFile(
      typeof content === 'string' ? content : content.map((each) => stringifyJson(each)).join('\n'),
      name,
      files,
    );
  return files;
}

/** A simulated cell that has been sent these messages, with what `berth diff` and `berth apply` do to it. */
export async function cellWith(...messages: object[]) {
  const cluster = await startVirtualCluster();
  for (const message of messages) await cluster.sendOne(message);
  async function copy(): Promise<StateStore> {
    const follower = new LedgerFollower(cluster.log, cluster.context);
    await runUntilFirstExit(cluster.context, [
      (inner) => follower.follow(inner, 1000),
      (inner) => follower.waitUntilLoaded(inner),
    ]);
    return follower.state;
  }
  const fleet = async (): Promise<Fleet> => (await copy()).fleet;
  async function diff(contents: Files, options: Partial<PlanOptions> = {}): Promise<Preview> {
    const files = read(contents);
    const preview = previewChanges(
      files,
      { state: await copy(), plugins: NO_PLUGINS },
      { owner: 'default', ...options },
    );
    return { ...preview, errors: [...files.desired.errors, ...preview.errors] };
  }
  /** Goes ahead despite harm, and throws at an error. */
  async function apply(contents: Files, options: Partial<PlanOptions> = {}): Promise<Preview> {
    const preview = await diff(contents, options);
    const results: Result[] = [];
    for (const command of preview.errors.length > 0 ? [] : commandsOf(preview, { owner: 'default', ...options }, 'a'))
      results.push(await cluster.sendOne(command));
    const errors = [...preview.errors, ...results.flatMap(({ reason }) => reason ?? [])];
    if (errors.length > 0) throw new Error(errors.map(describeRemark).join('\n'));
    return preview;
  }
  return { cluster, fleet, diff, apply };
}
