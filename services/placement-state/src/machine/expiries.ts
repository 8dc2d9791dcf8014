import { type Entity, entityKey, type Policy, type Reason, type WaitEntity } from '@berth/contracts';
import type { Books } from '@berth/ledger';
import { Alarms } from './alarms.ts';
import { pardonHost } from './lifecycle/failures.ts';
import { undoMove } from './lifecycle/moves.ts';
import { endIfEmpty } from './lifecycle/occupancy.ts';
import type { Receipts } from './receipts.ts';
import type { Change, Transaction } from './transaction.ts';

const NEVER = Number.POSITIVE_INFINITY;
const SHORTEST_RESERVATION_MS = 60_000;

/** The changes that come with time alone. Each follows from an entity and the policy, so a restart forgets none. */
export class Expiries {
  readonly #books: Books;
  readonly #receipts: Receipts;
  readonly #alarms = new Alarms();
  readonly #moves = new Alarms();

  constructor(books: Books, receipts: Receipts) {
    this.#books = books;
    this.#receipts = receipts;
    this.#scheduleAll();
  }

  get next(): number {
    return this.#alarms.next;
  }

  get nextMove(): number {
    return this.#moves.next;
  }

  observe(key: string, { before, after }: Change): void {
    if ((after ?? before)?.type === 'policy') this.#scheduleAll();
    else this.#schedule(key, after);
  }

  expire(transaction: Transaction): void {
    for (const entity of this.#due(this.#alarms, transaction)) {
      if (entity.type === 'instance') transaction.put({ ...entity, state: 'running' });
      else if (entity.type === 'condition') pardonHost(entity.provider, transaction);
      else if (entity.type === 'wait') this.#expireWait(entity, transaction);
    }
  }

  /** Only for when all reports have been read: one that confirms the move may lie in the backlog. */
  expireMoves(transaction: Transaction): void {
    const { moveTimeoutSeconds } = transaction.fleet.policy;
    for (const entity of this.#due(this.#moves, transaction)) {
      if (entity.type !== 'instance') continue;
      const message = `the move was undone: ${entity.move?.host} did not confirm it within ${moveTimeoutSeconds} s`;
      undoMove(entity, { code: 'timeout', message }, transaction);
    }
  }

  #expireWait(wait: WaitEntity, transaction: Transaction): void {
    const { workload, since, until = NEVER } = wait;
    if (transaction.time < until) {
      transaction.put({ ...wait, due: true });
      return;
    }
    const cause = wait.obstacle ?? wait.reason;
    const message = `it found no room within ${(until - since) / 1000} s: ${cause.message}`;
    const reason: Reason = { ...cause, code: 'timeout', message };
    this.#receipts.overturn(workload, transaction.fleet.workload(workload)?.entity.id ?? '', reason.code);
    transaction.tell(workload, { status: 'refused', reason });
    transaction.remove(wait);
    endIfEmpty(workload, transaction);
  }

  *#due(alarms: Alarms, transaction: Transaction): Generator<Entity> {
    while (!transaction.full) {
      const key = alarms.takeDue(transaction.time);
      if (key === undefined) return;
      const entity = this.#books.entities.get(key);
      if (entity) yield entity;
    }
  }

  #scheduleAll(): void {
    for (const entity of this.#books.entities.values()) {
      const isMoving = entity.type === 'instance' && entity.move;
      if (isMoving || deadlineOf(entity, this.#books.fleet.policy) !== undefined)
        this.#schedule(entityKey(entity), entity);
    }
  }

  #schedule(key: string, entity: Entity | undefined): void {
    const { policy } = this.#books.fleet;
    const move = entity?.type === 'instance' ? entity.move : undefined;
    this.#alarms.set(key, entity && deadlineOf(entity, policy));
    this.#moves.set(key, move && move.claimedAt + policy.moveTimeoutSeconds * 1000);
  }
}

function deadlineOf(entity: Entity, policy: Policy): number | undefined {
  switch (entity.type) {
    case 'instance':
      return entity.state === 'starting' ? entity.claimedAt + policy.startGraceSeconds * 1000 : undefined;
    case 'condition':
      return entity.setAsideAt === undefined ? undefined : entity.setAsideAt + policy.setAsideSeconds * 1000;
    case 'wait':
      return entity.due ? entity.until : Math.min(entity.until ?? NEVER, dueTimeOf(entity, policy));
    default:
      return undefined;
  }
}

/** A reservation gets as long as the wait had lasted before it. However slowly hosts empty, one will have time to. */
function dueTimeOf({ since, reservation }: WaitEntity, { reserveAfterSeconds }: Policy): number {
  const first = since + reserveAfterSeconds * 1000;
  if (!reservation) return first;
  return Math.max(first, reservation.madeAt + Math.max(reservation.madeAt - since, SHORTEST_RESERVATION_MS));
}
