import {
  type CommandInput,
  type CommandOf,
  type FleetChangeInput,
  formatCount,
  jsonBytes,
  LIMITS,
  parseMessage,
} from '@berth/api';
import { runAtOnce } from '@berth/base';
import { applyToCopy } from '@berth/placement-state/fleet-apply';
import type { CellCopy } from './cell-copy.ts';
import type { Remark } from './desired-fleet.ts';
import { type Harm, harmBetween, violationsIn } from './harm.ts';
import { type Plan, planChanges } from './plan.ts';
import { PHASES, type PlannedChange, type PlanOptions } from './planned-change.ts';
import type { FleetFiles } from './read-files.ts';
import { lostSpareRoom, survivalIn } from './spare-room.ts';

/** This leaves room for the other fields of a command. */
const PART_BYTES = LIMITS.messageBytes - 8192;
/** A prune that removes more than both may come from a file that was cut short. */
const LARGE_PRUNE = { count: 10, share: 0.1 };

/** The warnings of a command that the plan gives too, or that count as harm. */
const TOLD_OTHERWISE = /^no inventory has been|, above its limit of /;

/** What an apply would do. */
export interface Preview {
  readonly errors: readonly Remark[];
  readonly changes: readonly PlannedChange[];
  readonly harms: readonly Harm[];
  readonly warnings: readonly Remark[];
  /** The changes of the command, in as many parts as they need. */
  readonly parts: FleetChangeInput[][];
}

/** Plans the changes, and applies them to the copy with placement-state's own code. */
export function previewChanges(files: FleetFiles, { state, plugins }: CellCopy, options: PlanOptions): Preview {
  const { fleet } = state;
  const plan = planChanges(files.desired, fleet, options);
  const { errors, warnings } = plan;
  const steps = plan.changes
    .flatMap((change) => change.messages.map((each) => ({ ...each, change })))
    .sort((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || (a.rank ?? 0) - (b.rank ?? 0));
  const { owner, adopt } = options;
  const parsed = parseMessage('commands', {
    type: 'fleet.apply',
    owner,
    adopt,
    changes: steps.map(({ message }) => message),
  });
  if (!parsed.ok) return { errors: [...errors, parsed.reason], changes: [], harms: [], warnings, parts: [] };
  const before = steps.length > 0 && { violations: violationsIn(fleet), survival: survivalIn(fleet) };
  const outcomes = runAtOnce(applyToCopy(parsed.message as CommandOf<'fleet.apply'>, plugins, state));
  const skippedChanges = new Set<PlannedChange>();
  for (const [index, { reason, skipped, warnings: own = [] }] of outcomes.entries()) {
    const { change, message } = steps[index] as (typeof steps)[number];
    const { where, action, fields } = change;
    const remark = (text: string): Remark => ({
      where,
      message: text.startsWith('policy.') ? text : `${subjectOf(change)}: ${text}`,
    });
    if (reason) errors.push(remark(reason.message));
    else if (jsonBytes(message) > PART_BYTES) errors.push(remark(`it takes more than ${PART_BYTES} bytes`));
    warnings.push(...own.filter((text) => !TOLD_OTHERWISE.test(text)).map(remark));
    if (!skipped) continue;
    skippedChanges.add(change);
    const what = action === 'remove' ? 'not removed' : `${fields[0]?.path.join('.')} is left as it is`;
    warnings.push(remark(`${what}, as ${skipped}`));
  }
  const changes = plan.changes.filter((change) => !skippedChanges.has(change));
  const parts = partsOf(steps.filter(({ change }) => !skippedChanges.has(change)).map(({ message }) => message));
  if (parts.length > LIMITS.fleetParts)
    errors.push({ message: `the changes take more than ${LIMITS.fleetParts} MB; add the hosts in several runs` });
  if (plan.unlisted > 0 && !options.prune)
    warnings.push({ message: `the files don't list ${plan.unlisted} of what earlier applies made; see --prune` });
  if (!before || changes.length === 0 || errors.length > 0) return { errors, changes, harms: [], warnings, parts };
  const spare = lostSpareRoom(before.survival, fleet);
  const harms = [
    ...doubtsAboutPrune(changes, plan, files, owner),
    ...harmBetween(before.violations, violationsIn(fleet)),
    ...spare.harms,
  ];
  return { errors, changes, harms, warnings: [...warnings, ...spare.warnings], parts };
}

export function subjectOf({ kind, name }: Pick<PlannedChange, 'kind' | 'name'>): string {
  return name === undefined ? kind : `${kind} ${name}`;
}

function doubtsAboutPrune(
  changes: readonly PlannedChange[],
  { made, unlisted }: Plan,
  { emptyFiles }: FleetFiles,
  owner: string,
): Harm[] {
  const removed = changes.filter(({ action }) => action === 'remove').length;
  const cause =
    (emptyFiles.length > 0 && `${emptyFiles[0]} defines nothing`) ||
    (unlisted === made && "the files list none of them; if they are another team's, give each team an --owner") ||
    (removed > LARGE_PRUNE.count && removed > LARGE_PRUNE.share * made && 'a file may be missing or cut short');
  const message = `--prune would remove ${removed} of the ${formatCount(made, 'thing')} that owner ${owner} made, and ${cause}`;
  return removed > 0 && cause ? [{ kind: 'prune', message }] : [];
}

function partsOf(messages: readonly FleetChangeInput[]): FleetChangeInput[][] {
  const parts: FleetChangeInput[][] = [];
  let room = 0;
  for (const message of messages) {
    const bytes = jsonBytes(message) + 1;
    if (bytes > room) [parts[parts.length], room] = [[], PART_BYTES];
    parts.at(-1)?.push(message);
    room -= bytes;
  }
  return parts;
}

/** The messages to send, one after another. `id` names them as one command. */
export function commandsOf({ parts }: Preview, { owner, adopt }: PlanOptions, id: string): CommandInput[] {
  return parts.map((changes, index) => {
    const part = parts.length > 1 ? { of: id, number: index + 1, count: parts.length } : undefined;
    return { type: 'fleet.apply', owner, adopt, changes, part };
  });
}
