import type { PolicySettings } from '@berth/api';
import { type Consumer, demandOn, encodeLedgerValue, type Fleet, type MoveBudget, type Provider } from '@berth/state';
import {
  encodeUsageRow,
  type InstanceLines,
  instanceRowKey,
  NO_INSTANCE_LINES,
  withInstances,
  withoutInstance,
} from '@berth/state/view';
import type { ViewRow } from '@berth/transport';

/** Enough for a million instances with names of 40 characters. */
const MAX_CACHED_CHARACTERS = 48_000_000;
/** Listing fewer instances again costs less than the garbage collector spends on their cached lines. */
const MIN_CACHED_INSTANCES = 24;

/** Renders providers' rows from the state. A provider has rows only while it is in the tree of a host or a pool. */
export class ProviderRows {
  readonly #fleet: Fleet;
  /** By host. They are edited as instances come and go, so that a change doesn't visit the host's other instances. */
  readonly #instanceLines = new Map<string, InstanceLines>();
  #cachedCharacters = 0;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** Must be called for every change of an instance, before the usage of its hosts is rendered. */
  onChange(before: Consumer | undefined, after: Consumer | undefined): void {
    const instance = after ?? before;
    if (instance?.type !== 'instance') return;
    const key = instanceRowKey(instance.workload, instance.instance);
    const [left, reached] = [hostsOf(before), hostsOf(after)];
    for (const host of left) if (!reached.includes(host)) this.#edit(host, (lines) => withoutInstance(lines, key));
    for (const host of reached) if (!left.includes(host)) this.#edit(host, (lines) => withInstances(lines, [key]));
  }

  all(name: string, revision: number): ViewRow[] {
    const provider = this.#inTree(name);
    return [
      this.entities(name),
      this.memberships(name),
      this.usage(name, revision),
      this.load(name, provider?.load ? encodeLedgerValue(provider.load) : null),
      { table: 'providers:order', key: name, value: provider?.report ? '' : null },
    ];
  }

  entities(name: string): ViewRow {
    const { report, condition, hasCondition, capabilityRecords = [] } = this.#inTree(name) ?? {};
    const entities = [report, hasCondition && condition, ...capabilityRecords].flatMap((entity) => entity || []);
    return { table: 'providers', key: name, value: entities.map(encodeLedgerValue).join('\n') || null };
  }

  memberships(name: string): ViewRow {
    const aggregates = this.#inTree(name)?.aggregates.map((aggregate) => aggregate.name);
    return { table: 'memberships', key: name, value: aggregates?.join('\n') || null };
  }

  load(name: string, value: string | null): ViewRow {
    return { table: 'loads', key: name, value: this.#inTree(name) ? value : null };
  }

  usage(name: string, revision: number): ViewRow {
    const provider = this.#inTree(name);
    if (!provider) return { table: 'usage', key: name, value: null };
    const { root, occupants, starting, used, condition } = provider;
    const { drain, reservedFor } = demandOn(provider, this.#fleet);
    const usage = {
      revision,
      root: root === provider ? undefined : root?.name,
      occupants,
      starting,
      used,
      cleaning: condition.cleaning,
      stopping: condition.stopping?.map(({ claim }) => claim),
      drain,
      reservedFor,
    };
    return { table: 'usage', key: name, value: encodeUsageRow(usage, this.#instanceLinesOf(provider)) };
  }

  #inTree(name: string): Provider | undefined {
    const provider = this.#fleet.provider(name);
    return provider?.root && provider;
  }

  #instanceLinesOf(provider: Provider): InstanceLines {
    const { name, occupants } = provider;
    // A pool or a child is no instance's host, however many use it.
    if (occupants === 0) return NO_INSTANCE_LINES;
    const cached = this.#instanceLines.get(name);
    if (cached) return cached;
    const keys = this.#fleet
      .instanceNamesOn(provider)
      .map(([workload, instance]) => instanceRowKey(workload, instance));
    const lines = withInstances(NO_INSTANCE_LINES, keys);
    if (keys.length >= MIN_CACHED_INSTANCES) this.#cache(name, '', lines);
    return lines;
  }

  #edit(host: string, change: (lines: InstanceLines) => InstanceLines): void {
    const lines = this.#instanceLines.get(host);
    if (lines) this.#cache(host, lines, change(lines));
  }

  #cache(host: string, former: string, lines: InstanceLines): void {
    this.#cachedCharacters -= former.length;
    if (lines === NO_INSTANCE_LINES || this.#cachedCharacters + lines.length > MAX_CACHED_CHARACTERS) {
      this.#instanceLines.delete(host);
    } else {
      this.#instanceLines.set(host, lines);
      this.#cachedCharacters += lines.length;
    }
  }
}

function hostsOf(consumer: Consumer | undefined): readonly string[] {
  if (consumer?.type !== 'instance') return [];
  const { host, move } = consumer;
  return move && move.host !== host ? [host, move.host] : [host];
}

/** Adds the providers whose `usage` rows count this instance or wait. */
export function addProvidersOf(consumer: Consumer, names: Set<string>): void {
  const places = consumer.type === 'instance' ? [consumer, consumer.move] : [consumer.shares];
  for (const place of consumer.reservation ? [...places, ...consumer.reservation.places] : places) {
    if (place && 'host' in place) names.add(place.host);
    for (const name in place?.allocations) names.add(name);
  }
}

/** Assignments show `evacuateAfterSeconds`, so when it changes, every host needs a new revision. */
export function hostsAffectedByPolicy(former: PolicySettings | undefined, fleet: Fleet): Iterable<string> {
  return former?.evacuateAfterSeconds === fleet.settings.evacuateAfterSeconds ? [] : fleet.hosts.keys();
}

/** A drain says which of its instances are on silent hosts. These are the drains that a host's silence can change. */
export function drainsAffectedBy(hosts: Iterable<string>, fleet: Fleet): string[] {
  const trees = [...Array.from(hosts, (name) => fleet.hosts.get(name)), ...fleet.pools.values()];
  return trees
    .flatMap((tree) => tree?.providers.filter(({ condition }) => condition.drain) ?? [])
    .map(({ name }) => name);
}

/** A drain also says what `maxMoving` holds back. These are the drains that a change in the budget's use can change. */
export function drainsWithMembersOf(budget: MoveBudget, fleet: Fleet): string[] {
  const providers = new Set<string>();
  for (const member of budget.members()) addProvidersOf(member, providers);
  return [...providers].filter((name) => fleet.drains.has(name));
}
