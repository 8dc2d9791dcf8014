import { getOrInsert, Heap, type HeapItem } from '@berth/base';
import { byQueuePosition, type Fleet, type QueuePosition, sharesOf, type TenantAccount } from '@berth/state';

/** Something that waits for one tenant. */
export interface Queued extends HeapItem {
  /** Its place without the shares, as it is now. */
  currentPlace(): Omit<QueuePosition, 'shares'>;
  readonly tenant: string | undefined;
}

/** One tenant's items. A change of its share moves the lane as a whole. */
interface Lane<Item extends Queued> extends HeapItem {
  readonly account: TenantAccount;
  readonly items: Heap<Item>;
  shares: readonly number[];
}

const NO_SHARES: readonly number[] = [];

/**
 * A queue in the order of `byQueuePosition`. Placing work only moves its tenant back, so `first` needs to check only
 * the head again. Call `refresh` after work has left.
 */
export class FairQueue<Item extends Queued> {
  readonly #fleet: Fleet;
  readonly #lanes = new Map<TenantAccount, Lane<Item>>();
  readonly #entries = new Map<Item, { readonly lane: Lane<Item>; readonly position: QueuePosition }>();
  readonly #order = new Heap<Lane<Item>>((a, b) => byQueuePosition(this.#headOf(a), this.#headOf(b)) < 0);

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  get first(): Item | undefined {
    for (let lane = this.#order.first; lane; lane = this.#order.first) {
      const item = lane.items.first as Item;
      if (this.#fleet.tenants.set.size === 0) return item;
      this.put(item);
      if (this.#order.first?.items.first === item) return item;
    }
    return undefined;
  }

  /** Cheaper than `first`, because its position is not checked again. */
  get likelyFirst(): Item | undefined {
    return this.#order.first?.items.first;
  }

  has(item: Item): boolean {
    return this.#entries.has(item);
  }

  /** The item's position when it was last put. */
  positionOf(item: Item): QueuePosition {
    const shares = this.#entries.get(item)?.lane.shares ?? NO_SHARES;
    const position = this.#placeInLane(item);
    return shares.length === 0 ? position : { ...position, shares };
  }

  /** In no particular order. */
  items(): Iterable<Item> {
    return this.#entries.keys();
  }

  /** Adds the item, or moves it to where it belongs now. */
  put(item: Item): void {
    const account = this.#fleet.tenants.competitorFor(item.tenant);
    if (this.#entries.get(item)?.lane.account !== account) this.remove(item);
    const lane = getOrInsert(this.#lanes, account, () => ({
      account,
      items: new Heap<Item>((a, b) => byQueuePosition(this.#placeInLane(a), this.#placeInLane(b)) < 0),
      shares: NO_SHARES,
      heapIndex: -1,
    }));
    this.#entries.set(item, { lane, position: { ...item.currentPlace(), shares: NO_SHARES } });
    lane.items.put(item);
    this.#reorder(lane);
  }

  remove(item: Item): void {
    const lane = this.#entries.get(item)?.lane;
    if (!lane) return;
    this.#order.remove(lane);
    lane.items.remove(item);
    this.#entries.delete(item);
    if (lane.items.first) this.#order.put(lane);
    else this.#lanes.delete(lane.account);
  }

  refresh(): void {
    for (const lane of [...this.#lanes.values()]) this.put(lane.items.first as Item);
  }

  #reorder(lane: Lane<Item>): void {
    lane.shares = sharesOf(lane.account, this.#fleet);
    this.#order.put(lane);
  }

  #placeInLane(item: Item): QueuePosition {
    return this.#entries.get(item)?.position as QueuePosition;
  }

  #headOf({ items }: Lane<Item>): QueuePosition {
    return this.positionOf(items.first as Item);
  }
}
