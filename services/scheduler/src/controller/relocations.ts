import type { Reason } from '@berth/api';
import { reasonForPluginError, unlessPluginFails } from '@berth/engine';
import {
  byMostImportant,
  definitionOfInstance,
  type Host,
  type InstanceEntity,
  inboundOccupant,
  instancesOn,
  isPreemptible,
  type Needs,
  needsOfRelocation,
  overloadToShed,
  type Proposal,
  type Provider,
  remainingMoves,
  reprieveVictims,
  TentativeChanges,
  unmovableReason,
} from '@berth/state';
import { hostsToSkip, type InFlightClaims } from '../claims/claim-protocol.ts';
import { type BackgroundDecision, instanceRefOf } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { Reconciler } from './reconciler.ts';

/**
 * Moves instances off draining providers, and moves or evicts them from overloaded hosts under `overCapacity: shed`.
 */
export class RelocationReconciler implements Reconciler {
  readonly #scheduling: SchedulingContext;
  readonly #inFlight: InFlightClaims;
  readonly #watched = new Set<Provider>();
  #remaining: Provider[] = [];
  #version = 0;

  constructor(scheduling: SchedulingContext, inFlight: InFlightClaims) {
    this.#scheduling = scheduling;
    this.#inFlight = inFlight;
  }

  startPass(): void {
    const { fleet } = this.#scheduling;
    for (const { tree } of fleet.changedSince(this.#version)) {
      for (const provider of tree?.providers ?? []) if (this.#mustVacate(provider)) this.#watched.add(provider);
    }
    this.#version = fleet.version;
    this.#remaining = [...this.#watched].reverse();
  }

  step(): BackgroundDecision[] | undefined {
    const provider = this.#remaining.pop();
    if (!provider) return undefined;
    if (!this.#mustVacate(provider)) {
      this.#watched.delete(provider);
      return [];
    }
    const instances = instancesOn(provider);
    if (instances.some((instance) => this.#inFlight.hasClaimFor(instance, 'relocation', 'shedding', 'obstacle')))
      return [];
    const host = this.#scheduling.fleet.hosts.get(provider.name);
    const shed = host && overloadToShed(host, this.#scheduling.fleet) > 0 ? this.#relieveOverload(host) : [];
    if (shed.length > 0 || provider.condition.status !== 'draining') return shed;
    return this.#drain(provider, instances);
  }

  #mustVacate({ name, condition, instances }: Provider): boolean {
    const { fleet } = this.#scheduling;
    const host = fleet.hosts.get(name);
    return (
      instances.size > 0 && (condition.status === 'draining' || (host !== undefined && overloadToShed(host, fleet) > 0))
    );
  }

  /** Moves the highest priorities first. Once nothing is moving, it records why the rest can't move. */
  #drain(provider: Provider, instances: readonly InstanceEntity[]): BackgroundDecision[] {
    const { fleet } = this.#scheduling;
    const movable = byMostImportant(instances, fleet).filter(
      (instance) => !instance.move && !unmovableReason(instance, fleet),
    );
    const moves: BackgroundDecision[] = [];
    const limit = remainingMoves(provider, fleet);
    for (const instance of movable) {
      const to = moves.length < limit ? this.#destinationOf(instance) : undefined;
      if (to) moves.push(this.#moveDecision(instance, to));
    }
    if (moves.length > 0 || instances.some(({ move }) => move)) return moves;
    return movable
      .filter(({ obstacle }) => !obstacle)
      .slice(0, limit)
      .map((subject) => {
        const reason = this.#whyUnmovable(subject);
        const { workload, instance } = subject;
        return { claim: { type: 'obstacle', v: 1, workload, instance, reason }, subject };
      });
  }

  /**
   * Moves or evicts the lowest priorities that can leave, and only as many as are needed. An instance that is moving to
   * the host may be picked too, but leaves only after it has arrived.
   */
  #relieveOverload(host: Host): BackgroundDecision[] {
    const { fleet } = this.#scheduling;
    const present = [...host.root.instances].filter(({ move }) => !move || move.host === host.name);
    const candidates = byMostImportant(present, fleet).filter(
      (instance) =>
        isPreemptible(instance, fleet) ||
        (instance.move ? !unmovableReason(instance, fleet) : this.#destinationOf(instance)),
    );
    const minOverload = TentativeChanges.whatIfUntracked(fleet, (tentative) => {
      tentative.remove(candidates);
      return overloadToShed(host, fleet);
    });
    const leaving =
      fleet.untracked(() => reprieveVictims(candidates, fleet, () => overloadToShed(host, fleet) <= minOverload)) ?? [];
    let movesLeft = remainingMoves(host.root, fleet);
    return leaving.flatMap((subject): BackgroundDecision[] => {
      if (subject.move) return [];
      const to = this.#destinationOf(subject);
      if (to) return movesLeft-- > 0 ? [this.#moveDecision(subject, to)] : [];
      return isPreemptible(subject, fleet) ? [this.#evictionDecision(subject)] : [];
    });
  }

  #destinationOf(instance: InstanceEntity): Proposal | undefined {
    const { fleet, engine, random } = this.#scheduling;
    if (unmovableReason(instance, fleet)) return undefined;
    const skip = hostsToSkip(this.#inFlight.conflictsOf(instance), random);
    return unlessPluginFails(() => engine.findDestination(instance, this.#needsOf(instance), skip));
  }

  #whyUnmovable(instance: InstanceEntity): Reason {
    try {
      return this.#scheduling.engine.explainNoDestination(instance, this.#needsOf(instance));
    } catch (error) {
      return reasonForPluginError(error);
    }
  }

  #moveDecision(subject: InstanceEntity, to: Proposal): BackgroundDecision {
    const { memberships, rank } = this.#needsOf(subject);
    const tentative = new TentativeChanges(this.#scheduling.fleet);
    tentative.add(inboundOccupant(subject, to), memberships);
    return {
      claim: { type: 'relocation', v: 1, ...instanceRefOf(subject), to },
      tentative,
      priority: rank.priority,
      subject,
    };
  }

  /** The freed capacity is assumed at once, because it may make another eviction unnecessary. */
  #evictionDecision(subject: InstanceEntity): BackgroundDecision {
    const tentative = new TentativeChanges(this.#scheduling.fleet);
    tentative.remove([subject]);
    return { claim: { type: 'shedding', v: 1, ...instanceRefOf(subject) }, tentative, subject };
  }

  #needsOf(instance: InstanceEntity): Needs {
    return needsOfRelocation(instance, definitionOfInstance(instance, this.#scheduling.fleet));
  }
}
