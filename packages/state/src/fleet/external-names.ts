import type { Declaration } from '@berth/api';
import { providerUid } from '@berth/api/instance-uid';
import type { DeclarationEntity, IdentityEntity } from '../formats/external.ts';

/** The names that another scheduler has given: its providers' UUIDs, and its classes and capabilities. */
export class ExternalNames {
  readonly #byProvider = new Map<string, IdentityEntity>();
  readonly #byUuid = new Map<string, IdentityEntity>();
  readonly #ranks = new WeakMap<IdentityEntity, number>();
  #nextRank = 0;
  readonly #declarations: Record<Declaration['kind'], Map<string, DeclarationEntity>> = {
    class: new Map(),
    capability: new Map(),
  };

  /** By provider. */
  get identities(): ReadonlyMap<string, IdentityEntity> {
    return this.#byProvider;
  }

  withUuid(uuid: string): IdentityEntity | undefined {
    return this.#byUuid.get(uuid);
  }

  /** Without an identity it is derived from the name, and differs from the one that a renamed provider has kept. */
  uuidOf(provider: string): string {
    const identity = this.#byProvider.get(provider);
    if (identity) return identity.uuid;
    let uuid = providerUid(provider);
    while (this.#byUuid.has(uuid)) uuid = providerUid(uuid);
    return uuid;
  }

  /** Sorts providers as `identities` lists them, with those that have no identity last. */
  rankOf(provider: string): number {
    const identity = this.#byProvider.get(provider);
    return (identity && this.#ranks.get(identity)) ?? this.#nextRank;
  }

  declared(kind: Declaration['kind']): ReadonlyMap<string, DeclarationEntity> {
    return this.#declarations[kind];
  }

  *entities(): Generator<IdentityEntity | DeclarationEntity> {
    yield* this.#byProvider.values();
    for (const declarations of Object.values(this.#declarations)) yield* declarations.values();
  }

  apply(entity: IdentityEntity | DeclarationEntity, present: boolean): void {
    if (entity.type === 'identity') this.#applyIdentity(entity, present);
    else if (present) this.#declarations[entity.kind].set(entity.name, entity);
    else this.#declarations[entity.kind].delete(entity.name);
  }

  /** After a rename, the records of the old and the new name have one UUID, and may arrive in either order. */
  #applyIdentity(identity: IdentityEntity, present: boolean): void {
    const previous = this.#byProvider.get(identity.provider);
    if (previous && this.#byUuid.get(previous.uuid) === previous) this.#byUuid.delete(previous.uuid);
    if (!present) return void this.#byProvider.delete(identity.provider);
    this.#ranks.set(identity, previous ? this.rankOf(identity.provider) : this.#nextRank++);
    this.#byProvider.set(identity.provider, identity);
    this.#byUuid.set(identity.uuid, identity);
  }
}
