import { unlessPluginFails } from '@berth/engine';
import {
  byMostImportant,
  type Host,
  type InstanceEntity,
  isPreemptible,
  overloadToShed,
  type Provider,
  reprieveVictims,
  TentativeChanges,
  unmovableReason,
} from '@berth/state';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { LeavingInstances } from './leaving-instances.ts';
import type { Reconciler } from './reconciler.ts';

/** Under `overCapacity: shed`, chooses the instances that each overloaded host gives up. They then join the queue. */
export class SheddingSelector implements Reconciler {
  readonly #scheduling: SchedulingContext;
  readonly #leaving: LeavingInstances;
  readonly #watched = new Set<string>();
  /** A pass first looks at the hosts that have changed, and then chooses on those that are overloaded. */
  #changed: Provider[] = [];
  #remaining: string[] | undefined;
  #version = 0;

  constructor(scheduling: SchedulingContext, leaving: LeavingInstances) {
    this.#scheduling = scheduling;
    this.#leaving = leaving;
  }

  startPass(): void {
    const { fleet } = this.#scheduling;
    if (fleet.policy.overCapacity === 'shed') this.#changed = fleet.changedSince(this.#version).reverse();
    this.#version = fleet.version;
    this.#remaining = undefined;
  }

  step(): [] | undefined {
    const changed = this.#changed.pop();
    if (changed && this.#overloadedHost(changed.name)) this.#watched.add(changed.name);
    if (changed) return [];
    this.#remaining ??= [...this.#watched].reverse();
    const name = this.#remaining.pop();
    if (name === undefined) return undefined;
    const host = this.#overloadedHost(name);
    if (!host) this.#watched.delete(name);
    this.#leaving.setToShed(name, host && !host.root.condition.down ? this.#choose(host) : []);
    return [];
  }

  #overloadedHost(name: string): Host | undefined {
    const { fleet } = this.#scheduling;
    const host = fleet.hosts.get(name);
    return host && overloadToShed(host, fleet) > 0 ? host : undefined;
  }

  /**
   * The lowest priorities that can leave, and only as many as are needed. An instance that is moving to the host may be
   * counted on too, but leaves only after it has arrived.
   */
  #choose(host: Host): InstanceEntity[] {
    const { fleet, engine } = this.#scheduling;
    const canMove = (instance: InstanceEntity): unknown =>
      !unmovableReason(instance, fleet) && (instance.move || unlessPluginFails(() => engine.arrangeConsumer(instance)));
    const present = [...host.root.instances].filter((each) =>
      each.move ? each.move.host === host.name : !fleet.isPlacedTentatively(each),
    );
    const candidates = byMostImportant(present, fleet).filter((each) => isPreemptible(each, fleet) || canMove(each));
    const minOverload = TentativeChanges.whatIfUntracked(fleet, (tentative) => {
      tentative.remove(candidates);
      return overloadToShed(host, fleet);
    });
    const chosen = fleet.untracked(() =>
      reprieveVictims(candidates, fleet, () => overloadToShed(host, fleet) <= minOverload),
    );
    return chosen?.filter(({ move }) => !move) ?? [];
  }
}
