import type { Allocations, Definition, ProviderNode } from '@berth/api';
import type { ClaimedPlace, Consumer, ProviderEntity, Reservation, StepEntity } from '@berth/state';

type Held = Pick<ClaimedPlace, 'allocations'> &
  Partial<Pick<ClaimedPlace, 'host' | 'forParts' | 'pendingGrowth' | 'relieves'>>;

/** Copies records with some providers' names replaced. */
export class NewNames {
  readonly #names: ReadonlyMap<string, string>;

  constructor(names: ReadonlyMap<string, string>) {
    this.#names = names;
  }

  of(name: string): string {
    return this.#names.get(name) ?? name;
  }

  areIn({ hosts, near }: Definition): boolean {
    return [hosts?.only, hosts?.except, near].some((names) => names?.some((name) => this.#names.has(name)));
  }

  inDefinition(definition: Definition): Definition {
    const { hosts, near } = definition;
    const inSet = (names: string[] | undefined): string[] | undefined =>
      names && [...new Set(this.#inList(names))].sort();
    return {
      ...definition,
      hosts: hosts && { only: inSet(hosts.only), except: inSet(hosts.except) },
      near: inSet(near),
    };
  }

  inReport(report: ProviderEntity): ProviderEntity {
    return {
      ...this.#inNode(report),
      retired: this.#inList(report.retired),
      vanished: this.#inList(report.vanished),
      formerProviders: report.formerProviders?.map((former) => ({
        ...former,
        provider: this.of(former.provider),
        successors: former.successors.map((name) => this.of(name)),
      })),
    };
  }

  inConsumer(consumer: Consumer): Consumer {
    const shared = {
      failedOn: this.#inList(consumer.failedOn),
      failedAttempts: consumer.failedAttempts?.map((attempt) => ({ ...attempt, host: this.of(attempt.host) })),
      lastFailure: consumer.lastFailure && { ...consumer.lastFailure, host: this.of(consumer.lastFailure.host) },
      reservation: consumer.reservation && this.#inReservation(consumer.reservation),
    };
    if (consumer.type === 'wait')
      return { ...consumer, ...shared, shares: consumer.shares && this.#inPlace(consumer.shares) };
    const move = consumer.move && this.#inPlace(consumer.move);
    return { ...this.#inPlace(consumer), ...shared, move, failedMoves: this.#inList(consumer.failedMoves) };
  }

  inStep(step: StepEntity): StepEntity {
    return { ...step, from: this.of(step.from), to: this.#inProposal(step.to) };
  }

  #inProposal<Place extends Held & { suppliers?: string[] }>(place: Place): Place {
    return { ...this.#inPlace(place), suppliers: this.#inList(place.suppliers) };
  }

  #inNode<Node extends ProviderNode>(node: Node): Node {
    return { ...node, provider: this.of(node.provider), children: node.children?.map((child) => this.#inNode(child)) };
  }

  #inReservation(reservation: Reservation): Reservation {
    const places = reservation.places.map((place) => this.#inProposal(place));
    return { ...reservation, places, tried: this.#inList(reservation.tried) };
  }

  #inPlace<Place extends Held>(place: Place): Place {
    const { host, allocations, forParts, pendingGrowth, relieves } = place;
    return {
      ...place,
      ...(host !== undefined && { host: this.of(host) }),
      ...(relieves !== undefined && { relieves: this.of(relieves) }),
      allocations: this.#inAllocations(allocations),
      ...(forParts && { forParts: this.#inAllocations(forParts) }),
      ...(pendingGrowth && { pendingGrowth: this.#inAllocations(pendingGrowth) }),
    };
  }

  #inAllocations(allocations: Allocations): Allocations {
    return Object.fromEntries(Object.entries(allocations).map(([name, amounts]) => [this.of(name), amounts]));
  }

  #inList(names: readonly string[] | undefined): string[] | undefined {
    return names?.map((name) => this.of(name));
  }
}
