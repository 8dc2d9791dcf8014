import type { Constraint, Fleet, Host } from '@berth/fleet';
import type { Inquiry } from '../offers.ts';
import { suppliers } from './suppliers.ts';

export interface Stage {
  readonly rule: string;
  readonly removed: number;
  readonly left: number;
  /** What is true of the hosts that are left. */
  readonly words: string;
}

export function matchRules({ constraints }: Fleet): Constraint[] {
  return [...constraints.filter(({ kind }) => kind === 'match'), suppliers];
}

export function roomRules({ constraints }: Fleet): Constraint[] {
  return constraints.filter(({ kind }) => kind === 'room');
}

/** The hosts that pass the rules, and a stage for each rule that removed any. */
export function sift(
  hosts: Host[],
  rules: readonly Constraint[],
  { needs, fleet }: Inquiry,
): { left: Host[]; stages: Stage[] } {
  const stages: Stage[] = [];
  let left = hosts;
  for (const rule of rules) {
    const passed: Host[] = [];
    const failed: Host[] = [];
    for (const host of left) (rule.admits(host, needs, fleet) ? passed : failed).push(host);
    const [first, ...others] = failed;
    if (!first) continue;
    const words = rule.words(needs, [first, ...others], fleet);
    stages.push({ rule: rule.name, removed: failed.length, left: passed.length, words });
    left = passed;
  }
  return { left, stages };
}

/** "3 of 5 hosts have storage:ssd", then "none of those is below the instance limit". */
export function describeStage({ removed, left, words }: Stage, index: number): string {
  const before = removed + left;
  if (left === 0 && index === 0) return `no host ${words}`;
  if (left === 0) return `none of those ${words}`;
  const agreeing = left === 1 ? words : words.replace(/^has\b/, 'have').replace(/^is\b/, 'are');
  return `${left} of ${index === 0 ? `${before} hosts` : 'those'} ${agreeing}`;
}
