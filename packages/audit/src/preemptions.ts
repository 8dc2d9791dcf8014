import type { Commit, InstanceEntity, WorkloadEntity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { amountsOf, type Holding, type Holdings, isPreemptible, totalOf } from './holdings.ts';
import { addedPlacesOf, type Changes, heldBy, type ReplayedState, workloadsIn } from './replayed-state.ts';
import { lineageOf, settingOf, subtreeOf } from './tenants.ts';

type HoldingsBefore = ReadonlyMap<string, readonly Holding[]>;

/**
 * Checks that a booking, spare room, a quota or a higher priority justifies each preemption of one commit, which must
 * have applied no command. The ledger names no evictor, so any other workload that the commit changed may be one. Nor does it give the
 * order of the changes, so each tenant's use is taken at whichever extreme allows the eviction.
 */
export class Preemptions {
  readonly #state: ReplayedState;
  readonly #holdings: Holdings;
  readonly #victims: InstanceEntity[] = [];
  /** The changed workloads, as they were. */
  readonly #workloads = new Map<string, WorkloadEntity | undefined>();
  #newClaims = 0;
  #before: HoldingsBefore = new Map();

  /** `state` must not have the changes applied yet. */
  constructor(changes: Changes, state: ReplayedState, holdings: Holdings) {
    this.#state = state;
    this.#holdings = holdings;
    for (const name of workloadsIn(changes)) this.#workloads.set(name, state.get('workload', name));
    for (const entity of changes.values()) {
      if (entity?.type === 'instance') this.#newClaims += addedPlacesOf(entity, state).length;
      if (entity?.type !== 'wait' || entity.reason?.code !== 'preempted') continue;
      const victim = state.get('instance', entity.workload, entity.instances[0]);
      if (victim) this.#victims.push(victim);
    }
  }

  /** Call this after the changes have been applied to the state and the holdings. */
  check(before: HoldingsBefore, previous: Commit | undefined, commit: Commit): Problem[] {
    // A placement that the same commit ended again has left no record, and it may have been the evictor.
    if (commit.claimsIssued - (previous?.claimsIssued ?? 0) > this.#newClaims) return [];
    this.#before = before;
    return this.#victims.flatMap((victim): Problem[] => {
      const objection = this.#objectionTo(victim);
      const message = `instance ${victim.instance} of ${victim.workload} was preempted, although ${objection}`;
      return objection ? [{ rule: 'preemption', message }] : [];
    });
  }

  #objectionTo(victim: InstanceEntity): string | undefined {
    const versions = this.#versionsOf(victim.workload);
    if (!versions.some(isPreemptible)) return 'it is not preemptible';
    const priority = Math.min(...versions.map(priorityOf));
    const classes = Object.keys(amountsOf(heldBy(victim)));
    const lineage = lineageOf(versions[0]?.definition.tenant, this.#state);
    let objection = 'no higher priority, quota or booking needed its room';
    for (const name of this.#workloads.keys()) {
      for (const evictor of name === victim.workload ? [] : this.#versionsOf(name)) {
        const { tenant, startAt } = evictor.definition;
        const { spare } = this.#state.get('policy')?.policy ?? {};
        if (startAt !== undefined || (spare && !isPreemptible(evictor))) return undefined;
        const isOwn = tenant === lineage[0];
        if (priorityOf(evictor) <= priority && (isOwn || !this.#mayBeWithinQuota(evictor))) continue;
        const protector = isOwn ? undefined : this.#protectorOf(lineage, tenant, classes);
        if (protector === undefined) return undefined;
        objection = `the quota of ${protector} protects it`;
      }
    }
    return objection;
  }

  /** Of the victim's tenant and ancestors that don't include the evictor, the topmost one with a quota decides. */
  #protectorOf(
    lineage: readonly string[],
    evictor: string | undefined,
    classes: readonly string[],
  ): string | undefined {
    const shared = lineageOf(evictor, this.#state);
    const tenant = lineage.findLast((name) => !shared.includes(name) && this.#quotasOf(name, classes).length > 0);
    if (tenant === undefined || !this.#fitsQuota(tenant, classes, (a, b) => Math.max(a, b))) return undefined;
    // In a class that its quota doesn't name, it may hold what is promised to others.
    const unnamed = classes.filter((name) => this.#quotasOf(tenant, [name]).length === 0);
    const isPromised = (name: string): boolean => [...this.#state.all('tenant')].some(({ quota }) => quota?.[name]);
    return unnamed.some(isPromised) ? undefined : tenant;
  }

  #mayBeWithinQuota({ workload, definition: { tenant, resources = {}, parts = [] } }: WorkloadEntity): boolean {
    const classes = [resources, ...parts.map((part) => part.resources ?? {})].flatMap(Object.keys);
    const least = (before: number, after: number, name: string): number =>
      name === workload ? after : Math.min(before, after);
    return lineageOf(tenant, this.#state).some((name) => this.#fitsQuota(name, classes, least));
  }

  /** `choose` says what a changed workload counts for. */
  #fitsQuota(
    tenant: string,
    classes: readonly string[],
    choose: (before: number, after: number, workload: string) => number,
  ): boolean {
    const quotas = this.#quotasOf(tenant, classes);
    const owners = subtreeOf(tenant, this.#state);
    const fits = ([name, quota]: [string, number]): boolean => {
      const isCounted = ({ measure, owner, resourceClass }: Holding): boolean =>
        measure === 'placed' && resourceClass === name && owners.has(owner);
      let used = [...owners].reduce((sum, owner) => sum + this.#holdings.sum('placed', owner, name).total, 0);
      for (const [workload, before] of this.#before) {
        const after = totalOf(this.#holdings.of(workload).filter(isCounted));
        used += choose(totalOf(before.filter(isCounted)), after, workload) - after;
      }
      return used <= quota;
    };
    return quotas.length > 0 && quotas.every(fits);
  }

  #quotasOf(tenant: string, classes: readonly string[]): Array<[string, number]> {
    return classes.flatMap((name): Array<[string, number]> => {
      const quota = settingOf(tenant, 'quota', name, this.#state);
      return quota === undefined ? [] : [[name, quota]];
    });
  }

  #versionsOf(workload: string): WorkloadEntity[] {
    return [this.#workloads.get(workload), this.#state.get('workload', workload)].flatMap((each) => each ?? []);
  }
}

function priorityOf({ definition: { priority = 0 } }: WorkloadEntity): number {
  return priority;
}
