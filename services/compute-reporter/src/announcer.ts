import { canonicalJson } from '@berth/contracts';
import { type Declaration, keyOfDeclaration } from './declarations.ts';

/** Everything is repeated this often, so that a cell that was wiped learns it again. */
const ROUNDS_PER_REPEAT = 10;

/** Remembers what the cell has been told, so that a round sends only the news. */
export class Announcer {
  #told = new Map<string, Declaration>();
  #roundsUntilRepeat = 0;

  async announce(
    current: readonly Declaration[],
    send: (news: Declaration[]) => Promise<void>,
  ): Promise<void> {
    const next = new Map(current.map((declaration) => [keyOfDeclaration(declaration), declaration]));
    const rounds = this.#roundsUntilRepeat;
    const news = rounds === 0 ? current : current.filter((declaration) => this.#isNew(declaration));
    // Any part of a failed send may have arrived, so the next one repeats everything.
    this.#roundsUntilRepeat = 0;
    await send([...this.#withdrawals(next), ...news]);
    this.#told = next;
    this.#roundsUntilRepeat = (rounds || ROUNDS_PER_REPEAT) - 1;
  }

  #isNew(declaration: Declaration): boolean {
    return canonicalJson(declaration) !== canonicalJson(this.#told.get(keyOfDeclaration(declaration)));
  }

  /** An inventory is never withdrawn, as another reporter may vouch for it. It lapses with its ttl. */
  #withdrawals(next: ReadonlyMap<string, Declaration>): Declaration[] {
    return [...this.#told].flatMap(([key, told]) =>
      told.type === 'provider.capabilities' && !next.has(key) ? [{ ...told, capabilities: [] }] : [],
    );
  }
}
