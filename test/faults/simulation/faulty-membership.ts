import type { Lease, Membership } from '@berth/log';
import { Bell } from '@berth/runtime';
import { type Process, SESSION_MS } from './process.ts';

/** A member that is the last to hear that its group has dropped it. Until then it is a zombie. */
export class FaultyMembership implements Membership {
  readonly #join: () => Membership;
  readonly #process: Process;
  readonly #rejoined: Bell;
  #member: Membership | undefined;
  #unawareMs = 0;

  constructor(join: () => Membership, process: Process) {
    this.#join = join;
    this.#process = process;
    this.#rejoined = new Bell(process.clock);
    this.#member = join();
    process.expulsions.add(this.#expel);
  }

  async lease(signal: AbortSignal): Promise<Lease> {
    for (;;) {
      await this.#rejoined.until(() => this.#member !== undefined, signal);
      const lease = await this.#process.call(async () =>
        this.#member?.lease(signal).catch(() => signal.throwIfAborted()),
      );
      if (lease) return this.#withLateNews(lease);
    }
  }

  leave(): Promise<void> {
    return this.#process.call(async () => {
      this.#process.expulsions.delete(this.#expel);
      await this.#member?.leave();
    });
  }

  #withLateNews(lease: Lease): Lease {
    const { clock, weather } = this.#process;
    const loss = new AbortController();
    const tell = (): unknown =>
      clock.after(this.#member ? weather.latencyMs() : this.#unawareMs, () => loss.abort());
    if (lease.lost.aborted) tell();
    else lease.lost.addEventListener('abort', tell);
    return { partitions: lease.partitions, lost: loss.signal };
  }

  readonly #expel = (): void => {
    const { clock, weather, expulsions } = this.#process;
    const member = this.#member;
    if (!member) return;
    this.#unawareMs = weather.dice.between(0, SESSION_MS);
    this.#member = undefined;
    void member.leave();
    clock.after(this.#unawareMs, () => {
      if (expulsions.has(this.#expel)) this.#member = this.#join();
      this.#rejoined.ring();
    });
  };
}
