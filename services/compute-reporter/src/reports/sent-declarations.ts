import { canonicalJson } from '@berth/api';
import { type Declaration, keyOfDeclaration } from './declarations.ts';

/** All declarations are resent this often, so that a cell that lost its state learns them again. */
const ROUNDS_PER_RESYNC = 10;

/** Remembers the declarations that were sent, so that a round sends only the changes. */
export class SentDeclarations {
  #sent = new Map<string, Declaration>();
  #roundsUntilResync = 0;

  async sendChanges(current: readonly Declaration[], send: (changes: Declaration[]) => Promise<void>): Promise<void> {
    const next = new Map(current.map((declaration) => [keyOfDeclaration(declaration), declaration]));
    const rounds = this.#roundsUntilResync;
    const changes = rounds === 0 ? current : current.filter((declaration) => this.#hasChanged(declaration));
    // Any part of a failed send may have arrived, so the round after a failure resends everything.
    this.#roundsUntilResync = 0;
    await send([...this.#withdrawals(next), ...changes]);
    this.#sent = next;
    this.#roundsUntilResync = (rounds || ROUNDS_PER_RESYNC) - 1;
  }

  resendAll(): void {
    this.#roundsUntilResync = 0;
  }

  #hasChanged(declaration: Declaration): boolean {
    return canonicalJson(declaration) !== canonicalJson(this.#sent.get(keyOfDeclaration(declaration)));
  }

  /**
   * Returns reports that clear the capabilities which are no longer declared. An inventory is never withdrawn, because
   * another reporter may also report it. It expires with its TTL.
   */
  #withdrawals(next: ReadonlyMap<string, Declaration>): Declaration[] {
    return [...this.#sent].flatMap(([key, sent]) =>
      sent.type === 'provider.capabilities' && !next.has(key) ? [{ ...sent, capabilities: [] }] : [],
    );
  }
}
