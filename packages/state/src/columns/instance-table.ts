import type { Allocations } from '@berth/api';
import { countingSort } from '@berth/base';
import type { InstanceEntity } from '../formats/entities.ts';
import { claimSerialOf, isPlainInstance, OWN_HOST, providersOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { InstancesByProvider } from './provider-instances.ts';
import { NONE, Table } from './table.ts';
import { ValuePool } from './value-pool.ts';
import { WeakCache } from './weak-cache.ts';

/**
 * What many instances have in common: an instance with blanks for its names, its claim and its time. Its allocations
 * call its host `OWN_HOST`.
 */
export type InstanceDetails = InstanceEntity;

/** A row that is not in use is `free`. A plain instance is `running` or `starting`. */
export const KIND = { free: 0, running: 1, starting: 2, irregular: 3 } as const;
export type Kind = (typeof KIND)[keyof typeof KIND];

export function kindOf(instance: InstanceDetails): Kind {
  return isPlainInstance(instance) ? KIND[instance.state] : KIND.irregular;
}

/**
 * The instances, in columns. An entity is built from its row on demand, and stays the same object for as long as
 * anything holds it, or until `forgetUnpinned`. So instances can be compared and used as keys.
 */
export class InstanceTable {
  readonly rows = new Table({
    kind: Uint8Array,
    workload: Uint32Array,
    nextOfWorkload: Uint32Array,
    number: Float64Array,
    claimSerial: Float64Array,
    claimedAt: Float64Array,
    host: Uint32Array,
    details: Uint32Array,
    firstLink: Uint32Array,
  });
  readonly details = new ValuePool<InstanceDetails>();
  readonly byProvider = new InstancesByProvider((row) => this.entityAt(row));
  readonly #entities = new WeakCache<number, InstanceEntity>();
  /** The entities that the fleet's own indexes hold. */
  readonly #pinned = new Map<number, InstanceEntity>();
  readonly #workloadName: (workloadRow: number) => string;
  readonly #provider: (name: string) => Provider;

  constructor(workloadName: (workloadRow: number) => string, provider: (name: string) => Provider) {
    this.#workloadName = workloadName;
    this.#provider = provider;
  }

  entityAt(row: number): InstanceEntity {
    const known = this.heldAt(row);
    if (known) return known;
    const entity = this.copyAt(row);
    this.#entities.set(row, entity);
    return entity;
  }

  /** Faster than `entityAt`, but a different object each time. */
  copyAt(row: number): InstanceEntity {
    const { workload, number, claimSerial, claimedAt } = this.rows.columns;
    const [details, host] = [this.detailsAt(row), this.hostAt(row).name];
    return {
      ...details,
      workload: this.#workloadName(workload[row] as number),
      instance: number[row] as number,
      claim: `c${claimSerial[row]}`,
      host,
      allocations: withProviderRenamed(details.allocations, OWN_HOST, host),
      claimedAt: claimedAt[row] as number,
    };
  }

  /** The row's entity, if anything holds it. */
  heldAt(row: number): InstanceEntity | undefined {
    return this.#pinned.get(row) ?? this.#entities.get(row);
  }

  /** Makes this object, from which the row was filled, the row's entity. */
  hold(row: number, entity: InstanceEntity): void {
    this.#entities.set(row, entity);
  }

  /** Like `entityAt`, for an entity that stays the same object until its row is cleared. */
  pin(row: number): InstanceEntity {
    const entity = this.heldAt(row) ?? this.copyAt(row);
    this.#pinned.set(row, entity);
    this.#entities.delete(row);
    return entity;
  }

  forgetUnpinned(): void {
    this.#entities.clear();
  }

  detailsAt(row: number): InstanceDetails {
    return this.details.value(this.rows.columns.details[row] as number);
  }

  hostAt(row: number): Provider {
    return this.byProvider.providerOf(this.rows.columns.host[row] as number);
  }

  isPlain(row: number): boolean {
    return this.rows.columns.kind[row] !== KIND.irregular;
  }

  /** It may be paused while the table changes. */
  *rowsOfKind(kind: Kind): Generator<number> {
    const after = (row: number): number => this.rows.columns.kind.subarray(0, this.rows.end).indexOf(kind, row + 1);
    for (let row = after(NONE); row > NONE; row = after(row)) yield row;
  }

  /** No row may be free. */
  rowsByHost(): Int32Array {
    const hosts = this.rows.columns.host.subarray(0, this.rows.end);
    // The row `NONE` has no host, and so comes first.
    return countingSort(hosts, this.byProvider.lists.end).order.subarray(1);
  }

  /** Fills a row that is new or was cleared. */
  fillFrom(row: number, entity: InstanceEntity): void {
    const allocations = withOwnHostBlank(entity);
    const details = { ...entity, workload: '', instance: 0, claim: '', host: OWN_HOST, allocations, claimedAt: 0 };
    const host = this.byProvider.retain(this.#provider(entity.host));
    this.fill(row, kindOf(entity), claimSerialOf(entity), entity.claimedAt, host, this.details.addValue(details));
  }

  /** It takes over a reference to the host's list, and one to the details. */
  fill(row: number, kind: Kind, claimSerial: number, claimedAt: number, host: number, details: number): void {
    const { columns } = this.rows;
    columns.kind[row] = kind;
    columns.claimSerial[row] = claimSerial;
    columns.claimedAt[row] = claimedAt;
    columns.host[row] = host;
    columns.details[row] = details;
  }

  /** The row must be in no provider's list. */
  clear(row: number): void {
    const { kind, host, details } = this.rows.columns;
    kind[row] = KIND.free;
    this.byProvider.version += 1;
    this.byProvider.release(host[row] as number);
    this.details.release(details[row] as number);
    if (!this.#pinned.delete(row)) this.#entities.delete(row);
  }

  /** Adds the row to the `instances` of every provider that it uses or is moving to. */
  list(row: number): void {
    const { allocations, move } = this.detailsAt(row);
    const host = this.hostAt(row);
    let link = this.byProvider.link(row, host, NONE);
    for (const name in allocations) if (name !== OWN_HOST) link = this.byProvider.link(row, this.#provider(name), link);
    for (const name of move ? providersOf(move) : [])
      if (name !== host.name && !Object.hasOwn(allocations, name))
        link = this.byProvider.link(row, this.#provider(name), link);
    this.rows.columns.firstLink[row] = link;
  }

  unlist(row: number): void {
    const { firstLink } = this.rows.columns;
    this.byProvider.unlink(firstLink[row] as number);
    firstLink[row] = NONE;
  }
}

/** Most instances use their host alone. Their details are read at every change, which is faster for a literal. */
function withOwnHostBlank({ allocations, host }: InstanceEntity): Allocations {
  const [first, second] = Object.keys(allocations);
  if (first === host && second === undefined) return { [OWN_HOST]: allocations[host] as Allocations[string] };
  return withProviderRenamed(allocations, host, OWN_HOST);
}

/**
 * An object without a prototype is a hash table. A literal would instead get a hidden class for each host's name, and
 * would mishandle a provider named `__proto__`.
 */
function withProviderRenamed(allocations: Allocations, from: string, to: string): Allocations {
  const renamed: Record<string, Allocations[string] | undefined> = Object.create(null);
  for (const name in allocations) renamed[name === from ? to : name] = allocations[name];
  return Object.setPrototypeOf(renamed, Object.prototype);
}
