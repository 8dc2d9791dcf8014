import type { Commit } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import type { ReplayedState } from './replayed-state.ts';

/** After an outage, the timers that are due may take several commits. */
const GRACE_MS = 60_000;

/** Checks what must hold of a workload from its start to its end. */
export class Lifetimes {
  readonly #ends = new Map<string, number>();
  /** No later than any of `#ends`. */
  #firstEnd = Number.POSITIVE_INFINITY;
  /** For the workloads whose end has passed: the time of the first commit that left them in place. */
  readonly #overdueSince = new Map<string, number>();

  /** Call this after each commit whose state is exact, with the workloads that have changed since the last call. */
  check(workloads: Iterable<string>, state: ReplayedState, previous: Commit | undefined, commit: Commit): Problem[] {
    const problems: Problem[] = [];
    for (const workload of workloads) {
      this.#track(workload, state.get('workload', workload)?.endsAt, commit.time);
      problems.push(...checkStart(workload, state), ...checkGang(workload, state));
    }
    if (this.#firstEnd <= commit.time) this.#findOverdue(commit.time);
    // The commit of a takeover reads no input, and runs no timer.
    if (JSON.stringify(commit.positions) === JSON.stringify(previous?.positions)) return problems;
    for (const [workload, since] of this.#overdueSince) {
      if (commit.time - since < GRACE_MS) continue;
      const end = new Date(state.get('workload', workload)?.endsAt ?? since).toISOString();
      problems.push({ rule: 'duration', message: `${workload} was not released when its duration ended, at ${end}` });
      this.#overdueSince.delete(workload);
    }
    return problems;
  }

  #track(workload: string, endsAt: number | undefined, now: number): void {
    this.#ends.delete(workload);
    if (endsAt === undefined || endsAt > now) this.#overdueSince.delete(workload);
    if (endsAt === undefined || this.#overdueSince.has(workload)) return;
    this.#ends.set(workload, endsAt);
    this.#firstEnd = Math.min(this.#firstEnd, endsAt);
  }

  #findOverdue(now: number): void {
    this.#firstEnd = Number.POSITIVE_INFINITY;
    for (const [workload, endsAt] of this.#ends) {
      if (endsAt > now) {
        this.#firstEnd = Math.min(this.#firstEnd, endsAt);
      } else {
        this.#ends.delete(workload);
        this.#overdueSince.set(workload, now);
      }
    }
  }
}

function checkStart(workload: string, state: ReplayedState): Problem[] {
  const entity = state.get('workload', workload);
  const { startAt, durationSeconds } = entity?.definition ?? {};
  const instances = durationSeconds === undefined ? [] : state.instances.of(workload);
  if (instances.length > 0 && entity?.endsAt === undefined)
    return [{ rule: 'duration', message: `${workload} is placed with a duration, and has no end` }];
  if (startAt !== undefined && instances.some(({ claimedAt }) => claimedAt < Date.parse(startAt)))
    return [{ rule: 'booking', message: `${workload} was placed before its start, at ${startAt}` }];
  return [];
}

function checkGang(workload: string, state: ReplayedState): Problem[] {
  const isSplit =
    state.get('workload', workload)?.definition.gang &&
    state.instances.of(workload).length > 0 &&
    state.waits.of(workload).length > 0;
  return isSplit ? [{ rule: 'gang', message: `the gang ${workload} is partly placed and partly waiting` }] : [];
}
