// Packs another scheduler's providers and workloads into `external.apply` commands that recreate them.
import type { CommandOf } from './commands.ts';
import type { Declaration, ExternalProviderChange, ExternalWorkloadChange } from './external.ts';
import { jsonBytes } from './json.ts';
import { LIMITS } from './limits.ts';

/** Other messages wait while a command is applied, so one ends with the first tree that takes it past this size. */
const USUAL_BYTES = LIMITS.messageBytes / 8;
/** This leaves room for the other fields of a command. */
const MAX_BYTES = LIMITS.messageBytes - 8192;

interface ExternalContents {
  readonly declare?: readonly Declaration[];
  /** In each, a parent comes before its children. */
  readonly trees?: ReadonlyArray<readonly ExternalProviderChange[]>;
  readonly workloads?: readonly ExternalWorkloadChange[];
}

type Command = CommandOf<'external.apply'>;

/**
 * A workload goes into the command that creates the last of its trees, so it is refused whenever that tree is. A
 * command also names the providers that it needs from earlier ones, so it can't act on others of the same names.
 */
export function* externalCommands(managedBy: string, contents: ExternalContents): Generator<Command> {
  const { declare = [], trees = [], workloads = [] } = contents;
  const known = new Map<string, { readonly tree: number; readonly check: ExternalProviderChange }>();
  for (const [tree, changes] of trees.entries())
    for (const { provider, uuid, addToGeneration = 0 } of changes)
      known.set(provider, { tree, check: { provider, uuid, ifGeneration: addToGeneration } });
  const byLastTree = Array.from({ length: Math.max(1, trees.length) }, (): ExternalWorkloadChange[] => []);
  for (const workload of workloads) {
    const indexes = Object.keys(workload.allocations).map((name) => known.get(name)?.tree ?? 0);
    byLastTree[indexes.reduce((a, b) => Math.max(a, b), 0)]?.push(workload);
  }
  const checksOf = (names: readonly string[]): ExternalProviderChange[] =>
    names.flatMap((name) => known.get(name)?.check ?? []);

  const packer = new CommandPacker(managedBy);
  for (const declaration of declare) yield* packer.add({ declare: [declaration] });
  for (const [tree, users] of byLastTree.entries()) {
    for (const change of trees[tree] ?? [])
      yield* packer.add({ providers: [...checksOf(change.parent ? [change.parent] : []), change] });
    for (const workload of users)
      yield* packer.add({ providers: checksOf(Object.keys(workload.allocations)), workloads: [workload] });
    yield* packer.takeIfOver(USUAL_BYTES);
  }
  yield* packer.takeIfOver(0);
}

class CommandPacker {
  readonly #managedBy: string;
  readonly #declare: Declaration[] = [];
  readonly #providers = new Map<string, ExternalProviderChange>();
  readonly #workloads: ExternalWorkloadChange[] = [];
  /** An upper bound. */
  #bytes = 0;

  constructor(managedBy: string) {
    this.#managedBy = managedBy;
  }

  /** Returns the command so far, if these parts don't fit in it. Of two entries for a provider, the first stays. */
  add(parts: Pick<Command, 'declare' | 'providers' | 'workloads'>): Command[] {
    const { declare = [], providers = [], workloads = [] } = parts;
    const bytes = jsonBytes(parts);
    const isFull =
      this.#providers.size + providers.length > LIMITS.providers ||
      this.#workloads.length + workloads.length > LIMITS.externalWorkloads;
    const finished = this.takeIfOver(isFull ? 0 : Math.max(0, MAX_BYTES - bytes));
    this.#bytes += bytes;
    this.#declare.push(...declare);
    this.#workloads.push(...workloads);
    for (const change of providers)
      if (!this.#providers.has(change.provider)) this.#providers.set(change.provider, change);
    return finished;
  }

  takeIfOver(bytes: number): Command[] {
    if (this.#bytes <= bytes) return [];
    const [declare, providers] = [this.#declare.splice(0), [...this.#providers.values()]];
    const workloads = this.#workloads.splice(0);
    this.#providers.clear();
    this.#bytes = 0;
    return [{ type: 'external.apply', managedBy: this.#managedBy, adopt: true, declare, providers, workloads }];
  }
}
