// The rules for what another scheduler keeps in the cell with `external.apply`.
import { isDeepStrictEqual } from 'node:util';
import type { Entity } from '@berth/state/formats';
import type { Problem } from './finding.ts';
import { checkCapacity, isEnforced } from './limits.ts';
import { keyOf } from './records.ts';
import { type Changes, type ReplayedState, type Usage, usageOf } from './replayed-state.ts';

/** Checks what must hold in every state. */
export function* checkManaged(state: ReplayedState): Generator<Problem> {
  for (const uuid of state.identities.names()) {
    const holders = state.identities.of(uuid).map(({ provider }) => provider);
    if (holders.length > 1) yield { rule: 'uuid', message: `${holders.join(' and ')} have one UUID, ${uuid}` };
  }
  for (const entity of state.entities.values()) {
    const act = entity.type === 'wait' ? 'waits' : entity.type === 'instance' && entity.move && 'moves';
    if (act && 'workload' in entity && state.isManaged(entity.workload))
      yield { rule: 'managed', message: `${entity.workload} ${act}, although another scheduler manages it` };
  }
}

/**
 * Checks one commit. In a commit with several commands, a provider may have been deleted and made again, and its
 * capacity raised and lowered again, so providers are checked only in the others.
 */
export class ManagedChanges {
  readonly #state: ReplayedState;
  readonly #changes: Changes;
  readonly #problems: Problem[] = [];
  /** By provider and class: how much the managed workloads have gained together. */
  readonly #growth = new Map<string, Usage>();

  /** `state` must not have the changes applied yet. `commands` is the number that the commit applied. */
  constructor(changes: Changes, state: ReplayedState, commands: number) {
    this.#state = state;
    this.#changes = changes;
    for (const [key, after] of changes) {
      const before = state.entities.get(key);
      this.#checkWorkloadGeneration(before, after);
      if (commands <= 1) this.#checkIdentity(before, after);
      const entity = after ?? before;
      if (entity?.type !== 'workload' && entity?.type !== 'instance') continue;
      if (!state.isManaged(entity.workload) && !this.#written(entity.workload)?.definition.managedBy) continue;
      if (commands === 0 && !isDeepStrictEqual(contentOf(before), contentOf(after)))
        this.#add('managed', `${entity.workload} was changed by a commit that applied no command`);
      if (commands !== 1) continue;
      this.#count(before, -1);
      if (!this.#written(entity.workload)?.adopted) this.#count(after, 1);
    }
  }

  /** Call this after the changes have been applied to the state. */
  check(): Problem[] {
    const state = this.#state;
    const written = [...this.#changes.keys()];
    // A new aggregate may bring a lower ratio, and a report a smaller inventory.
    if (this.#growth.size === 0 || written.some((key) => key.startsWith('["membership"'))) return this.#problems;
    const grown = [...this.#growth.values()].filter(({ provider, amount }) => {
      const [root] = state.roots.of(provider);
      const isReported = root?.managedBy === undefined && this.#changes.has(keyOf('provider', root?.provider));
      return (
        amount > 0 &&
        state.get('identity', provider) &&
        !isReported &&
        !root?.formerProviders &&
        isEnforced(provider, state)
      );
    });
    const overfull = grown.flatMap(({ provider, resourceClass }) => checkCapacity(provider, resourceClass, state));
    return [...this.#problems, ...overfull];
  }

  #checkWorkloadGeneration(before: Entity | undefined, after: Entity | undefined): void {
    if (before?.type !== 'workload' || after?.type !== 'workload' || before.arrival !== after.arrival) return;
    this.#checkGeneration(after.workload, before.generation ?? 0, after.generation ?? 0);
  }

  /** A child that has vanished keeps its identity, but its name and its UUID are free for a new provider. */
  #checkIdentity(before: Entity | undefined, after: Entity | undefined): void {
    if (after?.type !== 'identity') return;
    const [earlier] = before?.type === 'identity' ? [before] : this.#state.identities.of(after.uuid);
    if (!earlier || this.#state.roots.of(earlier.provider).length === 0) return;
    if (earlier.uuid === after.uuid) this.#checkGeneration(after.provider, earlier.generation, after.generation);
    else this.#add('uuid', `the UUID of ${after.provider} changed from ${earlier.uuid} to ${after.uuid}`);
  }

  #checkGeneration(name: string, before: number, after: number): void {
    if (after < before) this.#add('generation', `the generation of ${name} fell from ${before} to ${after}`);
  }

  /** It skips a provider that is new, since a rename brings allocations that were there already. */
  #count(entity: Entity | undefined, sign: 1 | -1): void {
    for (const [key, usage] of usageOf(entity?.type === 'instance' ? entity : undefined))
      if (this.#state.roots.of(usage.provider).length > 0)
        this.#growth.set(key, { ...usage, amount: (this.#growth.get(key)?.amount ?? 0) + sign * usage.amount });
  }

  /** The workload's record as the commit leaves it, or as it was if the commit deletes it. */
  #written(workload: string): Extract<Entity, { type: 'workload' }> | undefined {
    const written = this.#changes.get(keyOf('workload', workload));
    return written?.type === 'workload' ? written : this.#state.get('workload', workload);
  }

  #add(rule: Problem['rule'], message: string): void {
    this.#problems.push({ rule, message });
  }
}

/** Berth may note on an instance why it holds up a drain. */
function contentOf(entity: Entity | undefined): unknown {
  return entity?.type === 'instance' ? [entity.claim, entity.host, entity.allocations, entity.state] : entity;
}
