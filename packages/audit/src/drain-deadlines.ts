import type { Commit } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { keyOf } from './records.ts';
import type { Changes, ReplayedState } from './replayed-state.ts';

/** Checks the evictions that one commit made for a drain's deadline. `state` must not have the changes applied yet. */
export function checkDeadlineEvictions(changes: Changes, state: ReplayedState, { time }: Commit): Problem[] {
  const problems: Problem[] = [];
  for (const wait of changes.values()) {
    if (wait?.type !== 'wait' || wait.reason?.code !== 'timeout') continue;
    const victims = wait.instances.flatMap((number) => state.get('instance', wait.workload, number) ?? []);
    // A gang goes as one, and a move may have ended in the same commit.
    const places = state.instances.of(wait.workload).flatMap((each) => (each.move ? [each, each.move] : [each]));
    const isDue = places
      .flatMap(({ host, allocations }) => [host, ...Object.keys(allocations)])
      .some((name) => (state.get('condition', name)?.drain?.deadline?.at ?? Number.POSITIVE_INFINITY) <= time);
    for (const { workload, instance, host, move } of victims) {
      const subject = `instance ${instance} of ${workload} was evicted`;
      if (!isDue)
        problems.push({ rule: 'deadline', message: `${subject}, although no drain had reached its deadline` });
      if (!move && state.get('condition', host)?.down && !changes.has(keyOf('condition', host)))
        problems.push({ rule: 'deadline', message: `${subject} from ${host}, which was silent` });
    }
  }
  return problems;
}
