// Whether the cell, as it is, would survive the loss of any one host, rack or zone.
import type { LevelSurvival } from '@berth/api';
import type { Steps } from '@berth/base';
import type { Fleet } from '@berth/state';
import { RestartPlanner } from './planner.ts';
import type { FailureDomain } from './sites.ts';

/** With spare room, preemptible work is meant to give way. Without it, none is expendable. */
export function survivalCoversAll({ policy }: Pick<Fleet, 'policy'>): boolean {
  return !policy.spare || !policy.preemption;
}

/** `host`, and then each level that the policy names and some host has. */
export function failureLevelsOf({ policy, hosts }: Fleet): string[] {
  const levels = new Set([...policy.topologyLevels, policy.spare?.level ?? 'host']);
  return [
    'host',
    ...[...levels].filter((level) => level !== 'host' && [...hosts.values()].some(({ domains }) => domains.has(level))),
  ];
}

/** The fleet must not change between the steps. */
export function* survivalOf(fleet: Fleet, level: string, count = 1): Steps<LevelSurvival> {
  const planner = new RestartPlanner(fleet, { level, count, coversAll: survivalCoversAll(fleet) });
  while (planner.step()) yield;
  const losses = [...planner.plans.values()].map(({ loss, size, missing }) => ({
    loss,
    instances: size,
    stranded: missing,
  }));
  const failing = losses.filter(({ stranded }) => stranded > 0).length;
  const [worst] = losses
    .filter(({ instances }) => instances > 0)
    .sort((a, b) => b.stranded - a.stranded || b.instances - a.instances);
  const describe = ({ level, name }: FailureDomain): { level: string; name: string } => ({ level, name });
  return {
    level,
    count,
    survives: failing === 0,
    domains: planner.sites.domains.length,
    failing,
    worst: worst && { lost: worst.loss.domains.map(describe), instances: worst.instances, stranded: worst.stranded },
  };
}
