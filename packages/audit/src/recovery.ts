import type { Allocations, GroupRule } from '@berth/api';
import type { InstanceEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { hardRulesOf, settledDomainsOf } from './groups.ts';
import { keyOf } from './records.ts';
import { type Changes, type Consumer, heldBy, type ReplayedState, treeOf } from './replayed-state.ts';

/**
 * Checks the evictions, restarts and moves of one commit against the state before it. The commit must have applied no
 * command. Like `NewPlacements`, it skips a check whose premise may have changed within the commit.
 */
export class Recovery {
  readonly #state: ReplayedState;
  readonly #changes: Changes;
  readonly #transitions: Array<readonly [before: Consumer | undefined, after: Consumer]> = [];
  /** The hard affinity groups that had a member in a move, and were going to be in one domain. */
  readonly #wholeGroups = new Map<string, GroupRule>();

  /** `state` must not have the changes applied yet. */
  constructor(changes: Changes, state: ReplayedState) {
    this.#state = state;
    this.#changes = changes;
    const inMove = new Map<string, GroupRule>();
    for (const after of changes.values()) {
      if (after?.type !== 'instance' && after?.type !== 'wait') continue;
      const before = state.predecessorOf(after);
      this.#transitions.push([before, after]);
      if (![before, after].some((each) => each?.type === 'instance' && each.move)) continue;
      for (const [group, rule] of hardRulesOf(state.get('workload', after.workload))) inMove.set(group, rule);
    }
    for (const [group, rule] of inMove) {
      const domains = settledDomainsOf(group, rule, state);
      if (rule.policy === 'affinity' && domains.size === 1 && !domains.has(undefined))
        this.#wholeGroups.set(group, rule);
    }
  }

  /** Call this after the changes have been applied to the state. */
  check(): Problem[] {
    return [
      ...this.#transitions.flatMap(([before, after]) => [
        ...(before ? this.#checkSharesKept(before, after) : []),
        ...(after.type === 'instance' ? [...this.#checkReach(before, after), ...this.#checkMove(before, after)] : []),
      ]),
      ...this.#checkGroups(),
    ];
  }

  #checkSharesKept(before: Consumer, after: Consumer): Problem[] {
    const state = this.#state;
    const isResized = this.#wrote('workload', after.workload) || [before, after].some((each) => 'size' in each);
    if (isResized || (after.type === 'wait' && after.reason.code === 'preempted')) return [];
    const lacks = (pool: string, held: Allocations, kept: Allocations): boolean =>
      Object.entries(held[pool] ?? {}).some(([name, amount]) => (kept[pool]?.[name] ?? 0) < amount);
    // A move may end at either of its places, so only what both have must be kept.
    const [held, kept] = [heldBy(before), heldBy(after)];
    return Object.keys(held[0] ?? {})
      .filter((pool) => state.get('provider', pool)?.shared && !this.#wrote('condition', pool))
      .filter((pool) => !['draining', 'fenced'].includes(state.get('condition', pool)?.status ?? ''))
      .filter((pool) => kept.some((place) => held.every((each) => lacks(pool, each, place))))
      .map((pool) => ({
        rule: 'pool-shares',
        message: `${nameOf(after)} lost its share of the pool ${pool}`,
        // No older release gives a wait a share.
        wasOnceAllowed: before.type === 'instance',
      }));
  }

  #checkReach(before: Consumer | undefined, after: InstanceEntity): Problem[] {
    const state = this.#state;
    const place = after.move ?? after;
    const host = state.get('provider', place.host);
    const isOld = before?.type === 'instance' && [before.claim, before.move?.claim].includes(place.claim);
    if (isOld || !host || this.#wrote('provider', host.provider)) return [];
    const aggregates = treeOf(host).flatMap(({ provider }) => state.aggregates.of(provider));
    return Object.keys(place.allocations)
      .filter((pool) => state.get('provider', pool)?.shared)
      .filter((pool) => !state.aggregates.of(pool).some((aggregate) => aggregates.includes(aggregate)))
      .map((pool) => ({
        rule: 'pool-shares',
        message: `${nameOf(after)} was placed on ${place.host}, which doesn't reach the pool ${pool}`,
      }));
  }

  #checkMove(before: Consumer | undefined, after: InstanceEntity): Problem[] {
    const { host, move, moveRequested, failedOn = [], failedMoves = [] } = after;
    if (!move || (before?.type === 'instance' && before.move?.claim === move.claim)) return [];
    const problems: Problem[] = [];
    if (this.#state.get('condition', host)?.down && !this.#wrote('condition', host)) {
      const message = `${nameOf(after)} began to move off ${host}, which was silent`;
      problems.push({ rule: 'silent-host', message, wasOnceAllowed: true });
    }
    // A caller may ask for such a move. Older releases record neither that nor `failedAttempts`.
    if (!moveRequested && [...failedOn, ...failedMoves].includes(move.host)) {
      const message = `${nameOf(after)} began to move to ${move.host}, where it had just failed`;
      problems.push({ rule: 'failed-host', message, wasOnceAllowed: !after.failedAttempts });
    }
    return problems;
  }

  #checkGroups(): Problem[] {
    const topologyMayHaveChanged = [...this.#changes.values()].some((entity) => entity?.type === 'provider');
    return [...this.#wholeGroups]
      .filter(([, { level = 'host' }]) => level === 'host' || !topologyMayHaveChanged)
      .filter(([group, rule]) => settledDomainsOf(group, rule, this.#state, ({ leftBehind }) => !leftBehind).size > 1)
      .map(([, { name, level = 'host' }]) => ({
        rule: 'groups',
        message: `only a part of the affinity group ${name} changed its ${level}`,
        wasOnceAllowed: true,
      }));
  }

  #wrote(type: 'workload' | 'provider' | 'condition', name: string): boolean {
    return this.#changes.has(keyOf(type, name));
  }
}

function nameOf(consumer: Consumer): string {
  return `instance ${consumer.type === 'wait' ? consumer.instances[0] : consumer.instance} of ${consumer.workload}`;
}
