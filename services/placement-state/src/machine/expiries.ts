import type { Entity, Policy } from '@berth/contracts';
import type { Books } from '@berth/ledger';
import { Alarms } from './alarms.ts';
import type { Change, Transaction } from './transaction.ts';

/** The changes that come with time alone. Each follows from an entity and the policy, so a restart forgets none. */
export class Expiries {
  readonly #books: Books;
  readonly #alarms = new Alarms();

  constructor(books: Books) {
    this.#books = books;
    this.#scheduleAll();
  }

  get next(): number {
    return this.#alarms.next;
  }

  observe(key: string, { before, after }: Change): void {
    if ((after ?? before)?.type === 'policy') this.#scheduleAll();
    else this.#schedule(key, after);
  }

  expire(transaction: Transaction): void {
    while (!transaction.full) {
      const key = this.#alarms.takeDue(transaction.time);
      if (key === undefined) return;
      const entity = this.#books.entities.get(key);
      if (entity?.type === 'instance') transaction.put({ ...entity, state: 'running' });
    }
  }

  #scheduleAll(): void {
    for (const [key, entity] of this.#books.entities) this.#schedule(key, entity);
  }

  #schedule(key: string, entity: Entity | undefined): void {
    this.#alarms.set(key, entity && deadlineOf(entity, this.#books.fleet.policy));
  }
}

function deadlineOf(entity: Entity, policy: Policy): number | undefined {
  if (entity.type !== 'instance' || entity.state !== 'starting') return undefined;
  return entity.claimedAt + policy.startGraceSeconds * 1000;
}
