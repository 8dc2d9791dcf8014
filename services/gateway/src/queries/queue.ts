// The waits, in the order in which they are served. Bookings that are not due come last, by their start.

import { type Page, priorityOf, type WaitingDocument, type WaitingFilters } from '@berth/api';
import { type Clock, getOrInsert, type Steps } from '@berth/base';
import type { Engine } from '@berth/engine';
import {
  byQueuePosition,
  type Fleet,
  orderKeysOf,
  type QueuePosition,
  rankOf,
  sharesOf,
  TENANT_SEPARATOR,
  type TenantAccount,
  tierOf,
  timeText,
  type WaitEntity,
  type WorkloadEntity,
  waitDocument,
  workloadNameOf,
} from '@berth/state';
import { z } from 'zod';
import type { CursorCipher } from '../access/cursor-cipher.ts';
import { firstInOrder, invalidCursor, type Paging, paginate, type SortOrder } from '../http/pagination.ts';
import { expectedStartsOf, MAX_FORECAST_WAITS } from './expected-starts.ts';
import { matchesEntity, type Visibility } from './lists.ts';

interface QueueEntry extends QueuePosition {
  readonly wait: WaitEntity;
  readonly entity: WorkloadEntity;
}

type CursorKey = QueuePosition & { readonly tenant: string | undefined };

const cursorNumbers = z.array(z.number()).min(4);

function* queueOf(fleet: Fleet): Generator<QueueEntry> {
  const shares = new Map<TenantAccount, number[]>();
  for (const wait of fleet.waits()) {
    const entity = fleet.workload(wait.workload)?.entity;
    if (!entity) continue;
    const account = fleet.tenants.competitorFor(entity.definition.tenant);
    const { arrival, definition } = entity;
    const [rank, keys] =
      wait.startAt === undefined
        ? [rankOf(wait, entity, fleet), orderKeysOf(definition, fleet)]
        : [{ priority: Number.MIN_SAFE_INTEGER, arrival, instance: 0 }, [wait.startAt]];
    yield { wait, entity, rank, keys, shares: getOrInsert(shares, account, () => sharesOf(account, fleet)) };
  }
}

export function* waitingPage(
  query: WaitingFilters & Paging,
  isVisible: Visibility,
  cipher: CursorCipher,
  { fleet, engine, clock }: { fleet: Fleet; engine: Engine; clock: Clock },
): Steps<Page<WaitingDocument>> {
  const matches = ({ entity }: QueueEntry): boolean => matchesEntity(query, entity) && isVisible(entity.definition);
  const page = yield* paginate(
    { items: queueOf(fleet), matches },
    query,
    queueOrderIn(fleet, cipher),
    (entry) => entry,
  );
  const items = fleet.endTimes.size > 0 && page.items.length > 0 ? queueOf(fleet) : [];
  const { first } = yield* firstInOrder({ items }, MAX_FORECAST_WAITS, byQueuePosition);
  const starts = yield* expectedStartsOf(
    first.map(({ wait }) => wait),
    fleet,
    engine,
    clock,
  );
  return { ...page, items: page.items.map((entry) => waitingDocumentOf(entry, starts.get(entry.wait))) };
}

function waitingDocumentOf(
  { wait, entity: { definition } }: QueueEntry,
  forecast: number | undefined,
): WaitingDocument {
  const document = waitDocument(wait);
  return {
    workload: workloadNameOf(wait.workload),
    tenant: definition.tenant,
    priority: priorityOf(definition),
    ...document,
    expectedStart: timeText(forecast) ?? document.expectedStart,
  };
}

/** Shares change all the time, so a cursor names the tenant instead, and goes on from where that tenant is now. */
function queueOrderIn(fleet: Fleet, cipher: CursorCipher): SortOrder<QueueEntry, CursorKey> {
  return {
    keyOf: (entry) => ({ ...entry, tenant: entry.entity.definition.tenant }),
    compare: byQueuePosition,
    encode({ rank, keys, tenant }) {
      // As doubles, they have the same length however many workloads have arrived.
      const { buffer } = Float64Array.of(tierOf(rank), rank.priority, rank.arrival, rank.instance, ...keys);
      const numbers = cipher.encode(Buffer.from(buffer));
      return tenant === undefined ? numbers : numbers + TENANT_SEPARATOR + tenant;
    },
    decode(text) {
      const [first = '', tenant] = text.split(TENANT_SEPARATOR);
      const { buffer, length } = Uint8Array.from(cipher.decode(first) ?? []);
      const { data } = cursorNumbers.safeParse([
        ...new Float64Array(buffer, 0, Math.floor(length / Float64Array.BYTES_PER_ELEMENT)),
      ]);
      if (!data) throw invalidCursor();
      const [tier, priority, arrival, instance, ...keys] = data as [number, number, number, number, ...number[]];
      const rank = { priority, arrival, instance, isBooking: tier === 2, guarantor: tier === 1 ? tenant : undefined };
      return { rank, keys, tenant, shares: sharesOf(fleet.tenants.competitorFor(tenant), fleet) };
    },
  };
}
