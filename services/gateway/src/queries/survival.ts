import type { LevelSurvival, SurvivalDocument } from '@berth/api';
import { spareLossOf } from '@berth/api';
import { failureLevelsOf, survivalCoversAll, survivalOf } from '@berth/engine';
import type { Fleet } from '@berth/state';

/** Checks one loss at each level, and what the policy `spare` asks for. It ends early when it is resumed with `true`. */
export function* survivalDocumentOf(fleet: Fleet): Generator<void, SurvivalDocument, boolean> {
  const spare = spareLossOf(fleet.policy);
  const checks = failureLevelsOf(fleet).map((level) => ({ level, count: 1 }));
  if (spare.count > 1) checks.push(spare);
  const covers = survivalCoversAll(fleet) ? 'all' : 'non-preemptible';
  const ownWorkOnly = fleet.externalNames.identities.size > 0 || undefined;
  const levels: LevelSurvival[] = [];
  for (const { level, count } of checks) {
    const steps = survivalOf(fleet, level, count);
    let step = steps.next();
    for (; !step.done; step = steps.next())
      if (yield)
        return {
          covers,
          ownWorkOnly,
          levels,
          unchecked: [...new Set(checks.slice(levels.length).map((each) => each.level))],
        };
    levels.push(step.value);
  }
  return { covers, ownWorkOnly, levels };
}
