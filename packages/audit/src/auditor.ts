import type { Commit, Entity } from '@berth/state/formats';
import type { LogRecord } from '@berth/transport';
import { checkBounds, checkGrowth } from './bounds.ts';
import { checkDeadlineEvictions } from './drain-deadlines.ts';
import { type Finding, findingAt, type Problem } from './finding.ts';
import { checkGroup, hardRulesOf } from './groups.ts';
import { Holdings } from './holdings.ts';
import { checkIntegrity } from './integrity.ts';
import { Lifetimes } from './lifetimes.ts';
import { checkOvercommit } from './limits.ts';
import { ManagedChanges } from './managed.ts';
import { checkMoveBudgets } from './move-budgets.ts';
import { NewPlacements } from './new-placements.ts';
import { PendingStops } from './pending-stops.ts';
import { Preemptions } from './preemptions.ts';
import { type LedgerValue, parseRecord } from './records.ts';
import { Recovery } from './recovery.ts';
import { ReplayedState, workloadsIn } from './replayed-state.ts';

/** Applies a ledger's records in order, and checks every commit that compaction has left complete. */
export class Auditor {
  readonly state = new ReplayedState();
  /** The last commit that was applied. */
  commit: Commit | undefined;
  /** How many commits were seen with all of their records, on top of an exact state, and so were checked. */
  checkedCommits = 0;
  /**
   * Whether `state` is known to be exactly the state at `commit`. Compaction may stop inside a transaction, so the
   * first commit that survives it can lack records that the next commit replaces.
   */
  isExact = true;
  /** What the commits so far have broken. */
  readonly #found: Array<Problem & Finding> = [];
  readonly #holdings = new Holdings();
  readonly #lifetimes = new Lifetimes();
  /** The workloads that have changed since the last commit whose state was exact. */
  readonly #unchecked = new Set<string>();
  #changes = new Map<string, Entity | undefined>();
  #recordsSinceCommit = 0;

  apply({ key, value, offset }: LogRecord): void {
    let stored: LedgerValue | undefined;
    try {
      stored = value === null ? undefined : parseWithKey(String(key), value.toString());
    } catch (error) {
      const message = `the record at offset ${offset} can't be read: ${(error as Error).message}`;
      this.#found.push(this.#atCommit({ rule: 'ledger', message }));
      return;
    }
    if (stored?.type === 'commit') {
      this.#applyCommit(stored);
    } else {
      this.#changes.set(String(key), stored);
      this.#recordsSinceCommit += 1;
    }
  }

  /** Violations found in the commits so far, and in the current state. Call it only between transactions. */
  violations(): Finding[] {
    return this.brokenRules()
      .filter(({ wasOnceAllowed }) => !wasOnceAllowed)
      .map(findingOf);
  }

  /** The violations, and what would be one if only this release had written the ledger. */
  brokenRules(): Array<Problem & Finding> {
    const uncommitted: Problem = { rule: 'ledger', message: 'the ledger ends in records that no commit follows' };
    const current = [
      ...(this.#recordsSinceCommit > 0 ? [uncommitted] : []),
      ...(this.commit ? checkIntegrity(this.state, this.commit) : []),
    ];
    return [...this.#found, ...current.map((problem) => this.#atCommit(problem))];
  }

  /** Capacities, limits and group rules that are exceeded now, whatever the cause, and what only older releases did. */
  warnings(): Finding[] {
    const { state } = this;
    const rules = new Map([...state.all('workload')].flatMap(hardRulesOf));
    const exceeded = [
      ...[...state.all('provider')].flatMap((root) => checkOvercommit(root, state)),
      ...[...rules].flatMap(([group, rule]) => checkGroup(group, rule, state)),
      ...checkBounds(this.#holdings, state, this.commit?.time ?? 0),
    ];
    const onceAllowed = this.brokenRules().filter(({ wasOnceAllowed }) => wasOnceAllowed);
    return [...exceeded.map((problem) => this.#atCommit(problem)), ...onceAllowed].map(findingOf);
  }

  #applyCommit(commit: Commit): void {
    const { commit: previous, state } = this;
    const changes = this.#changes;
    const isComplete = commit.sequence === (previous?.sequence ?? 0) + 1 && commit.changes === this.#recordsSinceCommit;
    const placements = isComplete && this.isExact ? new NewPlacements(changes, state) : undefined;
    const commands = commit.positions.commands - (previous?.positions.commands ?? 0);
    const appliedCommands = commands > 0;
    const managed = placements && new ManagedChanges(changes, state, commands);
    const recovery = placements && !appliedCommands ? new Recovery(changes, state) : undefined;
    const stops = recovery && new PendingStops(changes, state);
    const holdings = this.#holdings;
    const preemptions = recovery && new Preemptions(changes, state, holdings);
    const heldBefore = new Map([...workloadsIn(changes)].map((workload) => [workload, holdings.of(workload)]));
    const problems = previous ? orderProblems(previous, commit) : [];
    if (placements) problems.push(...checkMoveBudgets(changes, state));
    if (recovery) problems.push(...checkDeadlineEvictions(changes, state, commit));
    for (const [key, entity] of changes) {
      // A window's floor is the offset below which all of a partition's requests are settled, so it never falls.
      if (entity?.type === 'window' && entity.floor < (state.get('window', entity.partition)?.floor ?? 0))
        problems.push({ rule: 'ledger', message: `settled requests of partition ${entity.partition} are open again` });
      state.set(key, entity);
    }
    for (const workload of heldBefore.keys()) {
      holdings.recount(workload, state);
      this.#unchecked.add(workload);
    }
    [this.commit, this.isExact, this.#changes, this.#recordsSinceCommit] = [commit, isComplete, new Map(), 0];
    if (placements) this.checkedCommits += 1;
    for (const problem of [
      ...problems,
      ...(placements?.check(previous, appliedCommands) ?? []),
      ...(managed?.check() ?? []),
      ...(recovery?.check() ?? []),
      ...(stops?.check() ?? []),
      ...(recovery ? checkGrowth(heldBefore, changes, holdings, state, commit.time) : []),
      ...(preemptions?.check(heldBefore, previous, commit) ?? []),
      ...(isComplete ? this.#lifetimes.check(this.#unchecked, state, previous, commit) : []),
    ])
      this.#found.push(this.#atCommit(problem));
    if (isComplete) this.#unchecked.clear();
  }

  #atCommit(problem: Problem): Problem & Finding {
    return findingAt(this.commit?.sequence ?? 0, problem);
  }
}

function findingOf({ rule, message, sequence, wasOnceAllowed }: Problem & Finding): Finding {
  return { rule, message: wasOnceAllowed ? `${message}; only older releases allow that` : message, sequence };
}

function parseWithKey(key: string, text: string): LedgerValue {
  const parsed = parseRecord(text);
  if (parsed.key !== key) throw new Error(`it belongs under the key ${parsed.key}`);
  return parsed.value;
}

/** Compaction drops commits but never reorders them, so a counter that goes backwards shows a second writer. */
function orderProblems(previous: Commit, commit: Commit): Problem[] {
  const countersOf = ({ time, claimsIssued, arrivals, positions }: Commit): Record<string, number> => ({
    time,
    claimsIssued,
    arrivals,
    ...positions,
  });
  const before = countersOf(previous);
  const messages = [
    ...(commit.ledger === previous.ledger ? [] : ['the commit belongs to another ledger']),
    ...(commit.sequence > previous.sequence ? [] : [`the commit follows commit ${previous.sequence}`]),
    ...Object.entries(countersOf(commit))
      .filter(([name, value]) => value < (before[name] ?? 0))
      .map(([name, value]) => `the commit's ${name} ran back from ${before[name]} to ${value}`),
  ];
  return messages.map((message) => ({ rule: 'ledger', message }));
}
