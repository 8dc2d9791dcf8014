import { describeSurvival, type LevelSurvival } from '@berth/api';
import { failureLevelsOf, survivalOf } from '@berth/engine';
import type { Fleet } from '@berth/state';
import type { Remark } from './desired-fleet.ts';
import type { Harm } from './harm.ts';

const MAX_MS = 10_000;

/** By level. It is undefined where there was no time for it. */
export type Survival = Map<string, LevelSurvival | undefined>;

/** The level of the policy `spare` comes first. */
export function survivalIn(fleet: Fleet): Survival {
  const { spare } = fleet.policy;
  const deadline = performance.now() + MAX_MS;
  const levels = fleet.instanceCount > 0 ? new Set([spare?.level ?? 'host', ...failureLevelsOf(fleet)]) : [];
  const survivalAt = (level: string): LevelSurvival | undefined => {
    const steps = survivalOf(fleet, level, level === spare?.level ? spare.count : 1);
    while (performance.now() < deadline) {
      const { done, value } = steps.next();
      if (done) return value;
    }
    return undefined;
  };
  return new Map(Array.from(levels, (level) => [level, survivalAt(level)]));
}

/** Losing the room that the policy keeps is harm. At other levels, nobody has asked for it. */
export function lostSpareRoom(before: Survival, fleet: Fleet): { harms: Harm[]; warnings: Remark[] } {
  const [harms, warnings]: [Harm[], Remark[]] = [[], []];
  for (const [level, after] of survivalIn(fleet)) {
    const earlier = before.get(level);
    if (!after || (!earlier && before.has(level))) {
      warnings.push({ message: `there was no time to check whether the cell would survive the loss of a ${level}` });
    } else if (after.failing > (earlier?.failing ?? 0)) {
      const message = `spare room would be lost; survives the loss of a ${level}: ${describeSurvival(after)}`;
      if (level === fleet.policy.spare?.level) harms.push({ kind: 'spare', message });
      else warnings.push({ message });
    }
  }
  return { harms, warnings };
}
