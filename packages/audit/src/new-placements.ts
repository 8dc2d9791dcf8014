import type { ClaimedPlace, Commit, InstanceEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { checkGroup, type GroupViolation, hardRulesOf, isSpreadOut } from './groups.ts';
import { claimSerialOf } from './integrity.ts';
import {
  checkCapacity,
  checkInstanceLimit,
  checkIoLimit,
  checkTreeCapacity,
  domainNameOf,
  domainOf,
  isEnforced,
} from './limits.ts';
import { keyOf, type LedgerValue } from './records.ts';
import {
  addedPlacesOf,
  type Changes,
  type Consumer,
  type ReplayedState,
  type Usage,
  usageOf,
} from './replayed-state.ts';

/**
 * Checks the placements that one commit added. While capacities and limits are unchanged, only a placement can add load
 * to a host, so every new placement must still fit at the end of the commit. The ledger doesn't record the order of
 * changes within a commit, so a check is skipped if its limit may have changed in the same commit: the placement may
 * have come first.
 */
export class NewPlacements {
  readonly #state: ReplayedState;
  readonly #changes: Changes;
  readonly #places: Array<readonly [InstanceEntity, ClaimedPlace]> = [];
  /** The new places apart from those of moves within one host, which add nothing to that host or to a group. */
  readonly #arrivals: Array<readonly [InstanceEntity, ClaimedPlace]> = [];
  readonly #increases = new Map<string, Usage>();
  /** Whether each affinity group already spanned several domains, in which case it may grow in any of them. */
  readonly #wasSplit = new Map<string, boolean>();

  /** `state` must not have the changes applied yet. */
  constructor(changes: Changes, state: ReplayedState) {
    this.#state = state;
    this.#changes = changes;
    for (const entity of changes.values()) {
      if (entity?.type === 'instance' || entity?.type === 'wait') this.#addIncreases(entity);
      if (entity?.type === 'instance') this.#addPlaces(entity);
    }
  }

  /** Call this after the changes have been applied to the state. */
  check(previous: Commit | undefined, appliedCommands: boolean): Problem[] {
    const reused = this.#places
      .filter(([, place]) => claimSerialOf(place) <= (previous?.claimsIssued ?? 0))
      .map(([, { claim }]): Problem => ({ rule: 'integrity', message: `the claim id ${claim} was used again` }));
    // Skip the limit checks if the commit applied commands. A `workload.adopt` may exceed limits, and two commands may
    // change a limit and change it back, which leaves no record.
    if (appliedCommands) return reused;
    return [...reused, ...this.#checkCapacity(), ...this.#checkHosts(), ...this.#checkGroups()];
  }

  #addIncreases(consumer: Consumer): void {
    const usageBefore = usageOf(this.#state.predecessorOf(consumer));
    for (const [key, usage] of usageOf(consumer))
      if (usage.amount > (usageBefore.get(key)?.amount ?? 0)) this.#increases.set(key, usage);
  }

  #addPlaces(instance: InstanceEntity): void {
    const state = this.#state;
    const added = addedPlacesOf(instance, state);
    if (added.length === 0) return;
    for (const place of added) {
      this.#places.push([instance, place]);
      if (place === instance || place.host !== instance.host) this.#arrivals.push([instance, place]);
    }
    const key = keyOf('workload', instance.workload);
    const workload = this.#changes.get(key) ?? state.entities.get(key);
    for (const [group, rule] of hardRulesOf(workload?.type === 'workload' ? workload : undefined)) {
      if (rule.policy === 'affinity' && !this.#wasSplit.has(group))
        this.#wasSplit.set(group, isSpreadOut(group, rule, state));
    }
  }

  #checkCapacity(): Problem[] {
    const state = this.#state;
    return [...this.#increases.values()]
      .filter(({ provider }) => isEnforced(provider, state))
      .filter(({ provider }) => !this.#wrote('provider', state.roots.of(provider)[0]?.provider))
      .flatMap(({ provider, resourceClass }) => {
        const problems = checkCapacity(provider, resourceClass, state);
        return problems.length > 0 ? problems : this.#checkTreeOf(provider, resourceClass);
      });
  }

  /** During a move within one host, the ledger has the instance on both its old and its new providers. */
  #checkTreeOf(provider: string, resourceClass: string): Problem[] {
    const state = this.#state;
    const [root] = state.roots.of(provider);
    if (!root?.children && !root?.retired) return [];
    const hasHandover = state.occupants.of(root.provider).some(({ host, move }) => move?.host === host);
    return hasHandover ? [] : checkTreeCapacity(root, resourceClass, state);
  }

  #checkHosts(): Problem[] {
    const state = this.#state;
    const joined = new Set(this.#arrivals.map(([, { host }]) => host));
    return [...new Set(this.#places.map(([, { host }]) => host))].flatMap((host): Problem[] => {
      const status = state.get('condition', host)?.status ?? 'enabled';
      return [
        ...(joined.has(host) ? checkInstanceLimit(host, state) : []),
        ...(this.#wrote('condition', host) || this.#wrote('load', host) ? [] : checkIoLimit(host, state)),
        ...(status === 'enabled'
          ? []
          : [{ rule: 'status', message: `${host} took an instance while ${status}` } as const]),
      ];
    });
  }

  #checkGroups(): Problem[] {
    const state = this.#state;
    const topologyMayHaveChanged = [...this.#changes.values()].some((entity) => entity?.type === 'provider');
    const violations = new Map<string, GroupViolation[]>();
    const problems = new Set<Problem>();
    for (const [{ workload }, { host }] of this.#arrivals) {
      for (const [group, rule] of hardRulesOf(state.get('workload', workload))) {
        const { level = 'host' } = rule;
        if (this.#wasSplit.get(group) || (topologyMayHaveChanged && level !== 'host')) continue;
        // Older releases took two zones' racks of one name for one rack, and a commit doesn't say which release wrote
        // it. So an affinity group that is split only between such domains is a warning, and not a violation.
        const locate = rule.policy === 'affinity' ? domainNameOf : domainOf;
        if (!violations.has(group)) violations.set(group, checkGroup(group, rule, state, locate));
        const violation = violations.get(group)?.find(({ domain }) => domain === locate(host, level, state));
        if (violation) problems.add(violation);
      }
    }
    return [...problems];
  }

  #wrote(type: LedgerValue['type'], name: string | undefined): boolean {
    return this.#changes.has(keyOf(type, name));
  }
}
