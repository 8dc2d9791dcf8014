import { canonicalJson, flattenTree } from '@berth/api';
import type { ConditionEntity, Fleet, ProviderEntity } from '@berth/state';
import type { Change, Transaction } from '../transaction/transaction.ts';

/**
 * Raises the generation of a provider that one of Berth's own messages has changed, so that another scheduler's write
 * is refused if it rests on an older read. Berth's own allocations don't count: a write is checked against them anyway.
 */
export class Generations {
  readonly #fleet: Fleet;
  readonly #changed = new Set<string>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  onChange({ before, after }: Change): void {
    if (this.#fleet.externalNames.identities.size === 0) return;
    const entity = after ?? before;
    if (entity?.type === 'capabilities' || entity?.type === 'membership') {
      this.#changed.add(entity.provider);
    } else if (entity?.type === 'condition') {
      const [was, is] = [before, after] as Array<ConditionEntity | undefined>;
      if (was?.status !== is?.status) this.#changed.add(entity.provider);
    } else if (before?.type === 'provider' && after?.type === 'provider') {
      const former = contentsOf(before);
      for (const [name, content] of contentsOf(after)) if (former.get(name) !== content) this.#changed.add(name);
    }
  }

  /** Call it after an `external.apply`, which sets generations itself. */
  discard(): void {
    this.#changed.clear();
  }

  /** Call it after each message. */
  flush(transaction: Transaction): void {
    if (this.#changed.size === 0) return;
    for (const name of this.#changed) {
      const identity = this.#fleet.externalNames.identities.get(name);
      if (identity) transaction.put({ ...identity, generation: identity.generation + 1 });
    }
    this.discard();
  }
}

function contentsOf(report: ProviderEntity): Map<string, string> {
  const { shared, baremetal } = report;
  return new Map(
    flattenTree(report).map(({ provider, inventory }) => [provider, canonicalJson({ inventory, shared, baremetal })]),
  );
}
