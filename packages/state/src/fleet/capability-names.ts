import { withPatterns } from '../model/capability-sets.ts';
import { addToCount } from '../model/counts.ts';

type CapabilityRecord = { readonly capabilities: readonly string[] } | undefined;

/** The capabilities that any record names, even for a provider without an inventory or an aggregate without members. */
export class CapabilityNames {
  readonly #counts = new Map<string, number>();

  /** With their `ns:*` patterns. */
  all(): Set<string> {
    return new Set([...this.#counts.keys()].flatMap(withPatterns));
  }

  replace(before: CapabilityRecord, after: CapabilityRecord): void {
    for (const name of after?.capabilities ?? []) addToCount(this.#counts, name, 1);
    for (const name of before?.capabilities ?? []) addToCount(this.#counts, name, -1);
  }
}
