import type { ChangeLink } from '@berth/base';
import type {
  CapabilitiesEntity,
  ConditionEntity,
  InstanceEntity,
  LoadEntity,
  ProviderEntity,
} from '../formats/entities.ts';
import type { Aggregate } from './aggregate.ts';
import { capabilitySetOf } from './capability-sets.ts';
import type { Consumer } from './occupants.ts';
import type { ReservedAmounts } from './reservations.ts';
import type { Supply } from './supply.ts';
import type { Tree } from './tree.ts';

const NO_SUPPLIES: ReadonlyMap<string, Supply> = new Map();
const NO_RESERVATIONS: ReadonlyMap<Consumer, ReservedAmounts> = new Map();
const NOTHING: readonly never[] = [];
const MAX_SEARCHED = 32;

/** The instances must not change during an iteration. Each is built as it is reached, in about a microsecond. */
export interface Instances extends Iterable<InstanceEntity> {
  readonly size: number;
}

export const NO_INSTANCES: Instances = new Set();

/**
 * Everything known about one provider name. Capabilities, memberships and usage may arrive before the inventory, so a
 * provider may not be in a tree yet. Only `Fleet` changes it.
 */
export class Provider {
  readonly name: string;

  /** Only a root provider has a report. */
  report: ProviderEntity | undefined;
  condition: ConditionEntity;
  /** Whether the ledger has that condition. Otherwise it is empty. */
  hasCondition = false;
  load: LoadEntity | undefined;
  /** One for each source. */
  capabilityRecords: readonly CapabilitiesEntity[] = NOTHING;
  /** Sorted by name. */
  aggregates: readonly Aggregate[] = NOTHING;
  /** The ledger's instances that use this provider or are moving to it. */
  instances = NO_INSTANCES;
  /** The number of that list in the fleet's columns, or 0. */
  instanceList = 0;
  #reservations: Map<Consumer, ReservedAmounts> | undefined;

  /** The sum of its allocations by class, and counts of the instances on it. All of these include tentative changes. */
  readonly used = new Map<string, number>();
  occupants = 0;
  starting = 0;
  exclusive = 0;
  /** For the check of the usage in fleet/invariants.ts. */
  changesSinceRecount = 0;
  /** A cache, for fleet/reserved-amounts.ts. */
  freed: Map<string, ReadonlyMap<string, number>> | undefined;
  changeLink: ChangeLink<Provider> | undefined;

  /** The root whose report includes this provider. */
  root: Provider | undefined;
  /** Its tree must be built again. */
  isStale = false;
  /** The fields from here on are derived again whenever a report, an aggregate or the policy changes. */
  tree: Tree | undefined;
  parent: Provider | undefined;
  /** The NUMA node that it is, or lies under. Undefined in a tree with fewer than two. */
  numaNode: Provider | undefined;
  supplies = NO_SUPPLIES;
  #capabilities: ReadonlySet<string> | undefined;

  constructor(name: string) {
    this.name = name;
    this.condition = { type: 'condition', provider: name };
  }

  /** The usage that counts against its capacity. It differs from `used` while a provider of its tree has an excess. */
  get counted(): ReadonlyMap<string, number> {
    return this.tree?.usage?.of(this) ?? this.used;
  }

  /** The tree that it is the root of. A cache by root must use this, since a root may become another's child. */
  get ownTree(): Tree | undefined {
    return this.tree?.root === this ? this.tree : undefined;
  }

  get capabilitiesBySource(): ReadonlyMap<string | null, readonly string[]> {
    return new Map(this.capabilityRecords.map(({ source, capabilities }) => [source, capabilities]));
  }

  /** Also holds `ns:*` for each namespace in use, so that a pattern is looked up like a name. */
  get capabilities(): ReadonlySet<string> {
    this.#capabilities ??= capabilitySetOf([...this.capabilityRecords, ...this.aggregates.map(({ entity }) => entity)]);
    return this.#capabilities;
  }

  /** Like `capabilities.has`, but searches a short list, so that a large fleet needs no set for each host. */
  hasCapability(name: string): boolean {
    if (this.#capabilities || name.endsWith('*')) return this.capabilities.has(name);
    const isIn = (record: { readonly capabilities: readonly string[] } | undefined): boolean =>
      record !== undefined &&
      (record.capabilities.length > MAX_SEARCHED ? this.capabilities.has(name) : record.capabilities.includes(name));
    return this.capabilityRecords.some(isIn) || this.aggregates.some(({ entity }) => isIn(entity));
  }

  /** Call it when its own capabilities or those of its aggregates have changed. */
  forgetCapabilities(): void {
    this.#capabilities = undefined;
  }

  get reservations(): ReadonlyMap<Consumer, ReservedAmounts> {
    return this.#reservations ?? NO_RESERVATIONS;
  }

  setReservation(consumer: Consumer, reserved: ReservedAmounts | undefined): void {
    this.#reservations ??= new Map();
    if (reserved) this.#reservations.set(consumer, reserved);
    else this.#reservations.delete(consumer);
  }

  /** The capabilities without the `ns:*` patterns. */
  get namedCapabilities(): string[] {
    return [...this.capabilities].filter((capability) => !capability.endsWith(':*'));
  }

  /** Why the provider takes no new allocations, or undefined if it does. */
  get unavailableReason(): string | undefined {
    const { status = 'enabled', down, setAsideAt } = this.condition;
    if (status !== 'enabled') return status;
    if (down) return 'down';
    if (setAsideAt !== undefined) return 'set aside after failed starts';
    return this.report?.available === false ? 'in maintenance' : undefined;
  }

  /** Whether no ledger entity refers to this provider any more. */
  get isUnreferenced(): boolean {
    if (this.root) return false;
    const records = this.capabilityRecords.length + this.aggregates.length + this.used.size + this.reservations.size;
    return records + this.occupants === 0 && this.instances === NO_INSTANCES && !this.load && !this.hasCondition;
  }
}

export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  if (a.name === b.name) return 0;
  return a.name < b.name ? -1 : 1;
}
