import type { Proposal } from '@berth/contracts';
import { allocationsOf, type Host, type Pick, type Provider, proposalOf } from '@berth/fleet';
import { type Inquiry, type Offer, offerOf, personalise, picksOf } from '../offers.ts';

export interface Member {
  readonly host: Host;
  readonly picks: readonly Pick[];
}

/** The instances of one request that have a place so far. The fleet counts them until they are removed. */
export class Draft {
  readonly inquiry: Inquiry;
  readonly #releases = new Map<Member, () => void>();

  constructor(inquiry: Inquiry) {
    this.inquiry = inquiry;
  }

  /** Runs the work on a draft that ends with it. */
  static run<Answer>(inquiry: Inquiry, work: (draft: Draft) => Answer): Answer {
    const draft = new Draft(inquiry);
    try {
      return work(draft);
    } finally {
      draft.reset();
    }
  }

  get size(): number {
    return this.#releases.size;
  }

  get members(): Member[] {
    return [...this.#releases.keys()];
  }

  get proposals(): Proposal[] {
    return this.members.map(({ host, picks }, instance) => proposalOf(instance, host, picks));
  }

  add(member: Member): Member {
    const { fleet, needs } = this.inquiry;
    const occupant = { host: member.host.name, allocations: allocationsOf(member.picks) };
    this.#releases.set(member, fleet.hold(occupant, needs.memberships));
    return member;
  }

  accept(offer: Offer | undefined): Member | undefined {
    const picks = offer && picksOf(offer, this.inquiry);
    return picks && this.add({ host: offer.host, picks });
  }

  /** Adds an instance on this host, if it can take one, without drawing on the given pools. */
  addOn(host: Host, avoiding: readonly Provider[] = []): Member | undefined {
    const offer = offerOf(
      { ...host, pools: host.pools.filter((pool) => !avoiding.includes(pool)) },
      this.inquiry,
    );
    return this.accept(offer && personalise({ ...offer, host }, this.inquiry));
  }

  remove(member: Member): void {
    this.#releases.get(member)?.();
    this.#releases.delete(member);
  }

  /** Makes these the only members. */
  reset(members: readonly Member[] = []): void {
    for (const member of this.members) this.remove(member);
    for (const member of members) this.add(member);
  }
}
