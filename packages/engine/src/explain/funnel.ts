import type { Host } from '@berth/fleet';
import type { Inquiry } from '../offers.ts';
import type { Census } from './census.ts';

export interface Stage {
  readonly rule: string;
  readonly removed: number;
  readonly left: number;
  /** What is true of the hosts that are left. */
  readonly words: string;
}

/** A stage for each rule that removed any host. */
export function stagesOf(census: Census, { needs, fleet }: Inquiry): Stage[] {
  const stages: Stage[] = [];
  let left = fleet.hosts.size;
  for (const [stage, rule] of census.rules.entries()) {
    const removed = census.countAt(stage);
    if (removed === 0) continue;
    left -= removed;
    const words = rule.words(needs, census.sampleAt(stage) as [Host, ...Host[]], fleet, removed);
    stages.push({ rule: rule.name, removed, left, words });
  }
  return stages;
}

/** "3 of 5 hosts have storage:ssd", then "none of those is below the instance limit". */
export function describeStage({ removed, left, words }: Stage, index: number): string {
  const before = removed + left;
  if (left === 0 && index === 0) return `no host ${words}`;
  if (left === 0) return `none of those ${words}`;
  const agreeing = left === 1 ? words : words.replace(/^has\b/, 'have').replace(/^is\b/, 'are');
  return `${left} of ${index === 0 ? `${before} hosts` : 'those'} ${agreeing}`;
}
