import type { InstanceEntity, Proposal, Reason } from '@berth/contracts';
import {
  anchorOf,
  definitionBehind,
  excessOn,
  type Host,
  inboundOf,
  inSparingOrder,
  isPreemptible,
  movesLeftFor,
  type Needs,
  needsToLeave,
  type Provider,
  residentsOf,
  Trial,
  withoutSpare,
} from '@berth/fleet';
import { reasonForPlugin, unlessPluginFails } from '@berth/plugins';
import type { Desk } from '../desk.ts';
import { hostsToSkip, sightingOf } from '../ruling.ts';
import type { Duty, Proposition } from './duty.ts';
import type { Flights } from './flights.ts';

/** Moves instances off the providers that are being drained, and off hosts that shed. */
export class Departures implements Duty {
  readonly #desk: Desk;
  readonly #flights: Flights;
  readonly #watched = new Set<Provider>();
  #agenda: Provider[] = [];
  #version = 0;

  constructor(desk: Desk, flights: Flights) {
    this.#desk = desk;
    this.#flights = flights;
  }

  startPass(): void {
    const { fleet } = this.#desk;
    for (const { tree } of fleet.changedSince(this.#version)) {
      for (const provider of tree?.providers ?? []) if (this.#expels(provider)) this.#watched.add(provider);
    }
    this.#version = fleet.version;
    this.#agenda = [...this.#watched].reverse();
  }

  step(): Proposition[] | undefined {
    const provider = this.#agenda.pop();
    if (!provider) return undefined;
    if (!this.#expels(provider)) {
      this.#watched.delete(provider);
      return [];
    }
    const residents = residentsOf(provider);
    if (residents.some((resident) => this.#flights.has(resident, 'relocation', 'shedding', 'obstacle')))
      return [];
    const host = this.#desk.fleet.hosts.get(provider.name);
    const shed = host && excessOn(host, this.#desk.fleet) > 0 ? this.#shed(host) : [];
    if (shed.length > 0 || provider.condition.status !== 'draining') return shed;
    return this.#drain(provider, residents);
  }

  #expels({ name, condition, instances }: Provider): boolean {
    const { fleet } = this.#desk;
    const host = fleet.hosts.get(name);
    return (
      instances.size > 0 &&
      (condition.status === 'draining' || (host !== undefined && excessOn(host, fleet) > 0))
    );
  }

  /** The highest priorities go first. Why the others can't is noted once nothing is moving any more. */
  #drain(provider: Provider, residents: readonly InstanceEntity[]): Proposition[] {
    const { fleet } = this.#desk;
    const movable = inSparingOrder(residents, fleet).filter(
      (instance) => !instance.move && !anchorOf(instance, fleet),
    );
    const moves: Proposition[] = [];
    const most = movesLeftFor(provider, fleet);
    for (const instance of movable) {
      const to = moves.length < most ? this.#destinationOf(instance) : undefined;
      if (to) moves.push(this.#relocation(instance, to));
    }
    if (moves.length > 0 || residents.some(({ move }) => move)) return moves;
    return movable
      .filter(({ obstacle }) => !obstacle)
      .slice(0, most)
      .map((subject) => {
        const reason = this.#obstacleTo(subject);
        const { workload, instance } = subject;
        return { claim: { type: 'obstacle', v: 1, workload, instance, reason }, subject };
      });
  }

  /**
   * Of those that can leave at all, the lowest priorities do, and no more of them than helps. One that is bound for
   * the host is weighed with the rest, and has its turn once it has arrived.
   */
  #shed(host: Host): Proposition[] {
    const { fleet } = this.#desk;
    const present = [...host.root.instances].filter(({ move }) => !move || move.host === host.name);
    const able = inSparingOrder(present, fleet).filter(
      (instance) =>
        isPreemptible(instance, fleet) ||
        (instance.move ? !anchorOf(instance, fleet) : this.#destinationOf(instance)),
    );
    const least = Trial.quietly(fleet, (trial) => {
      trial.lift(able);
      return excessOn(host, fleet);
    });
    const surplus =
      fleet.unnoticed(() => withoutSpare(able, fleet, () => excessOn(host, fleet) <= least)) ?? [];
    let movesLeft = movesLeftFor(host.root, fleet);
    return surplus.flatMap((subject): Proposition[] => {
      if (subject.move) return [];
      const to = this.#destinationOf(subject);
      if (to) return movesLeft-- > 0 ? [this.#relocation(subject, to)] : [];
      return isPreemptible(subject, fleet) ? [this.#shedding(subject)] : [];
    });
  }

  #destinationOf(instance: InstanceEntity): Proposal | undefined {
    const { fleet, engine, random } = this.#desk;
    if (anchorOf(instance, fleet)) return undefined;
    const skip = hostsToSkip(this.#flights.lossesOf(instance), random);
    return unlessPluginFails(() => engine.relocate(instance, this.#needsOf(instance), skip));
  }

  #obstacleTo(instance: InstanceEntity): Reason {
    try {
      return this.#desk.engine.explainRelocation(instance, this.#needsOf(instance));
    } catch (error) {
      return reasonForPlugin(error);
    }
  }

  #relocation(subject: InstanceEntity, to: Proposal): Proposition {
    const { memberships, rank } = this.#needsOf(subject);
    const trial = new Trial(this.#desk.fleet);
    trial.hold(inboundOf(subject, to), memberships);
    return {
      claim: { type: 'relocation', v: 1, ...sightingOf(subject), to },
      trial,
      priority: rank.priority,
      subject,
    };
  }

  /** The room that it leaves over is counted at once, as that may spare a victim elsewhere. */
  #shedding(subject: InstanceEntity): Proposition {
    const trial = new Trial(this.#desk.fleet);
    trial.lift([subject]);
    return { claim: { type: 'shedding', v: 1, ...sightingOf(subject) }, trial, subject };
  }

  #needsOf(instance: InstanceEntity): Needs {
    return needsToLeave(instance, definitionBehind(instance, this.#desk.fleet));
  }
}
