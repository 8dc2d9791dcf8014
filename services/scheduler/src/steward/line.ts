import { Heap, type Seated } from '@berth/collections';
import { canonicalJson, type WaitEntity, type WorkloadEntity } from '@berth/contracts';
import { type Fleet, inLine, type Provider, type Rank, rankOf } from '@berth/fleet';
import { unlessPluginFails } from '@berth/plugins';
import type { Duty, Proposition } from './duty.ts';

export interface Waiter {
  readonly wait: WaitEntity;
  readonly workload: WorkloadEntity;
  /** Equal for waits that need the same. */
  readonly kind: string;
}

/** What is done for those in one line. */
export interface Treatment {
  concerns(wait: WaitEntity): boolean;
  /** Whether it may succeed where one of its kind, ahead of it, has failed. */
  isSpecial(wait: WaitEntity): boolean;
  /** `changed` are the roots that changed since it last failed, if it has. */
  attempt(waiter: Waiter, changed: readonly Provider[] | undefined): Proposition | undefined;
}

interface Ticket extends Waiter, Seated {
  readonly rank: Rank;
  /** The fleet's version when it last failed. */
  failedAt?: number;
  /** The same, for the last attempt that saw all there was to see: one that no plugin cut short. */
  searchedAt?: number;
}

interface Turn extends Seated {
  readonly queue: Heap<Ticket>;
  readonly rank: Rank;
}

const byRank = (a: { rank: Rank }, b: { rank: Rank }): boolean => inLine(a.rank, b.rank) < 0;

/**
 * Serves waits by priority and arrival. One that fails holds up only those of its own kind, which would fail too,
 * so a pass costs as many attempts as there are kinds.
 */
export class Line implements Duty {
  readonly #fleet: Fleet;
  readonly #treatment: Treatment;
  readonly #queues = new Map<string, Heap<Ticket>>();
  readonly #tickets = new Map<string, Ticket[]>();
  readonly #stale = new Set<string>();
  #turns = new Heap<Turn>(byRank);

  constructor(fleet: Fleet, treatment: Treatment) {
    this.#fleet = fleet;
    this.#treatment = treatment;
  }

  /** To be called when a workload, one of its waits, or whether the treatment concerns one, has changed. */
  notice(workload: string): void {
    if (this.#tickets.has(workload) || this.#fleet.workload(workload)?.waits.size) this.#stale.add(workload);
  }

  startPass(): void {
    this.#refresh();
    this.#turns = new Heap<Turn>(byRank);
    for (const queue of this.#queues.values()) this.#offerTurn(queue);
  }

  step(priority: number): Proposition[] | undefined {
    this.#refresh();
    const turn = this.#turns.first;
    if (!turn || turn.rank.priority < priority) return undefined;
    this.#turns.remove(turn);
    const ticket = turn.queue.first;
    if (!ticket || ticket.failedAt === this.#fleet.version) return [];
    const isConcerned = this.#treatment.concerns(ticket.wait);
    const proposition = isConcerned ? unlessPluginFails(() => this.#attempt(ticket)) : undefined;
    if (isConcerned && !proposition) {
      ticket.failedAt = this.#fleet.version;
      return [];
    }
    this.#leave(ticket);
    this.#offerTurn(turn.queue);
    return proposition ? [proposition] : [];
  }

  #attempt(ticket: Ticket): Proposition | undefined {
    const changed = ticket.searchedAt === undefined ? undefined : this.#fleet.changedSince(ticket.searchedAt);
    const proposition = this.#treatment.attempt(ticket, changed);
    ticket.searchedAt = this.#fleet.version;
    return proposition;
  }

  #offerTurn(queue: Heap<Ticket>): void {
    if (queue.first) this.#turns.put({ queue, rank: queue.first.rank, seat: -1 });
  }

  #refresh(): void {
    for (const name of this.#stale) {
      for (const ticket of this.#tickets.get(name) ?? []) this.#leave(ticket);
      const workload = this.#fleet.workload(name);
      const waits = [...(workload?.waits.values() ?? [])].filter((wait) => this.#treatment.concerns(wait));
      if (workload && waits.length > 0) this.#tickets.set(name, this.#join(waits, workload.entity));
      else this.#tickets.delete(name);
    }
    this.#stale.clear();
  }

  #join(waits: readonly WaitEntity[], workload: WorkloadEntity): Ticket[] {
    const definition = canonicalJson({ ...workload.definition, spec: undefined, count: undefined });
    return waits.map((wait) => {
      const rank = rankOf(wait, workload);
      const kind = JSON.stringify([
        wait.instances.length,
        wait.failedOn,
        this.#treatment.isSpecial(wait) && rank,
      ]);
      const ticket = { wait, workload, rank, kind: kind + definition, seat: -1 };
      const queue = this.#queues.get(ticket.kind) ?? new Heap<Ticket>(byRank);
      this.#queues.set(ticket.kind, queue);
      queue.put(ticket);
      return ticket;
    });
  }

  #leave(ticket: Ticket): void {
    const queue = this.#queues.get(ticket.kind);
    queue?.remove(ticket);
    if (!queue?.first) this.#queues.delete(ticket.kind);
  }
}
