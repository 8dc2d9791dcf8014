/** What orders requests and waits, apart from fair share. A new request comes last among its equals. */
export interface QueueRank {
  readonly priority: number;
  readonly arrival: number;
  readonly instance: number;
  /** It is a booking, which goes before all else once it is due. */
  readonly isBooking?: boolean;
  /** It has lost its host or must leave it, and spare room was kept for it. It goes before all else too. */
  readonly usesSpareRoom?: boolean;
  /** The tenant whose quota covers it. It then goes before all that borrow. */
  readonly guarantor?: string;
  /** Takes the place of `arrival` against reservations. Fair share, not arrival, decides who gets one of those. */
  readonly seniority?: number;
}

export const LAST_ARRIVAL = Number.MAX_SAFE_INTEGER;

export function rankOfNewRequest(priority: number, guarantor?: string): QueueRank {
  return { priority, arrival: LAST_ARRIVAL, instance: 0, guarantor };
}

export function tierOf({ isBooking, usesSpareRoom, guarantor }: QueueRank): number {
  return isBooking || usesSpareRoom ? 2 : Number(guarantor !== undefined);
}

export function byPrecedence(a: QueueRank, b: QueueRank): number {
  return tierOf(b) - tierOf(a) || b.priority - a.priority;
}

export function byQueueOrder(a: QueueRank, b: QueueRank): number {
  return byPrecedence(a, b) || a.arrival - b.arrival || a.instance - b.instance;
}

/** It may evict only what has a lower priority than this. */
export function evictionCeilingOf(rank: QueueRank): number {
  return tierOf(rank) > 0 ? Number.POSITIVE_INFINITY : rank.priority;
}
