// The orders that the parameter `sort` asks for.
import { compareNaturally, HOST_STATES, priorityOf, type Sort } from '@berth/api';
import {
  type Aggregate,
  type Fleet,
  stateOfHost,
  statusOf,
  TENANT_SEPARATOR,
  type TenantAccount,
  type Tree,
  usageByClass,
  type Workload,
  weightedShareOf,
} from '@berth/state';
import { invalidCursor, nameOrder, type SortOrder } from '../http/pagination.ts';

type Value = string | number | undefined;

interface SortKey {
  readonly value: Value;
  readonly name: string;
}

type Values<Item> = Readonly<Record<string, (item: Item) => Value>>;

/** With `resourceClass`, `use` is that of the class, and otherwise that of the fullest. */
export function providerValues(resourceClass: string | undefined): Values<Tree> {
  return {
    state: (tree) => HOST_STATES.indexOf(stateOfHost(tree)),
    zone: ({ topology }) => topology.get('zone'),
    rack: ({ topology }) => topology.get('rack'),
    instances: ({ root }) => root.occupants,
    use({ providers }) {
      let fullest = 0;
      for (const [name, { used, capacity }] of usageByClass(providers))
        if (used > 0 && (resourceClass ?? name) === name) fullest = Math.max(fullest, used / capacity);
      return fullest;
    },
  };
}

export const WORKLOAD_VALUES: Values<Workload> = {
  status: statusOf,
  tenant: ({ entity }) => entity.definition.tenant,
  priority: ({ entity }) => priorityOf(entity.definition),
  instances: ({ instances }) => instances.size,
  starts: ({ entity }) => entity.definition.startAt,
  ends: ({ entity }) => entity.endsAt,
};

export const AGGREGATE_VALUES: Values<Aggregate> = { members: ({ members }) => members.size };

export function tenantValues(fleet: Fleet): Values<TenantAccount> {
  return { share: (account) => weightedShareOf(account, fleet) };
}

/** Without `sort`, a list has the order of the view, which is that of the names' bytes. */
export function orderFor<Item>(
  sort: Sort<string> | undefined,
  nameOf: (item: Item) => string,
  values: Values<Item>,
): SortOrder<Item, unknown> {
  return sort === undefined ? nameOrder(nameOf) : sortedOrder(sort, nameOf, values);
}

/** An item without a value is last in either direction, and equal values go by name. */
function sortedOrder<Item>(
  sort: string,
  nameOf: (item: Item) => string,
  values: Values<Item>,
): SortOrder<Item, SortKey> {
  const [direction, key] = sort.startsWith('-') ? [-1, sort.slice(1)] : [1, sort];
  const read = values[key];
  function compareValues(a: Value, b: Value): number {
    if (a === b) return 0;
    if (a === undefined || b === undefined) return a === undefined ? 1 : -1;
    return direction * (typeof a === 'number' ? a - Number(b) : compareNaturally(a, String(b)));
  }
  return {
    keyOf: (item) => ({ value: read?.(item), name: nameOf(item) }),
    compare: (a, b) => compareValues(a.value, b.value) || (read ? 1 : direction) * compareNaturally(a.name, b.name),
    encode: ({ value, name }) => [sort, typeof value, value ?? '-', name].join(TENANT_SEPARATOR),
    decode(text) {
      const [sortedBy, type, value, ...name] = text.split(TENANT_SEPARATOR);
      if (sortedBy !== sort || name.length === 0) throw invalidCursor();
      const typed = type === 'number' ? Number(value) : type === 'string' ? value : undefined;
      return { value: typed, name: name.join(TENANT_SEPARATOR) };
    },
  };
}
