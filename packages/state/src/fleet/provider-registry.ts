import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_POLICY, flattenTree, type Policy, type PolicySettings, policyWith } from '@berth/api';
import { ChangeTracker, getOrInsert, runAtOnce, type Steps } from '@berth/base';
import type {
  AggregateEntity,
  CapabilitiesEntity,
  ConditionEntity,
  LoadEntity,
  MembershipEntity,
  PolicyEntity,
  ProviderEntity,
} from '../formats/entities.ts';
import type { EntityId } from '../formats/keys.ts';
import { type Aggregate, readMetadata } from '../model/aggregate.ts';
import { domainOf, GroupIndex } from '../model/groups.ts';
import { byName, Provider } from '../model/provider.ts';
import { type Host, hasSameDomains, type Tree } from '../model/tree.ts';
import { TreeBuilder } from '../model/tree-builder.ts';
import { CapabilityNames } from './capability-names.ts';
import { type ProviderRecord, recordOf, recordsOf } from './provider-records.ts';

/**
 * The providers, aggregates and policy, without the workloads. Entities may arrive in any order. A change only marks
 * its provider tree as stale, and the tree is rebuilt once, at the next read.
 */
export class ProviderRegistry {
  readonly capabilityNames = new CapabilityNames();
  readonly #providers = new Map<string, Provider>();
  readonly #aggregates = new Map<string, Aggregate>();
  readonly #hosts = new Map<string, Host>();
  readonly #pools = new Map<string, Tree>();
  readonly #groups = new GroupIndex();
  /** The roots whose trees must be built again, after the first `#rebuilt` of them. */
  #stale: Provider[] = [];
  #rebuilt = 0;
  readonly #changes = new ChangeTracker<Provider>();
  readonly #domains = new Map<string, Map<string, Provider[]>>();
  #listedTenants: Set<string> | undefined;
  #policyEntity: PolicyEntity | undefined;
  #policy = DEFAULT_POLICY;
  #builder: TreeBuilder | undefined;
  #removalCount = 0;
  #treesBuilt = 0;
  #isUntracked = false;

  get policy(): Policy {
    return this.#policy;
  }

  /** The policy settings that the operator has changed. */
  get settings(): PolicySettings {
    return this.#policyEntity?.policy ?? {};
  }

  get hosts(): ReadonlyMap<string, Host> {
    this.refresh();
    return this.#hosts;
  }

  get pools(): ReadonlyMap<string, Tree> {
    this.refresh();
    return this.#pools;
  }

  get groups(): GroupIndex {
    this.refresh();
    return this.#groups;
  }

  get aggregates(): ReadonlyMap<string, Aggregate> {
    return this.#aggregates;
  }

  /** Increases with every change to a provider tree or its usage. `changedSince` lists the roots that changed. */
  get version(): number {
    this.refresh();
    return this.#changes.version;
  }

  /** Increases when a root is removed, which `changedSince` can't report. */
  get removalCount(): number {
    return this.#removalCount;
  }

  /** Increases when a tree is built or removed, and not with its usage. */
  get treeVersion(): number {
    this.refresh();
    return this.#treesBuilt + this.#removalCount;
  }

  changedSince(version: number): Provider[] {
    this.refresh();
    return this.#changes.changedSince(version);
  }

  /** Hides the changes of `work` from `changedSince`. `work` must undo them all, and must not read any cache. */
  untracked<T>(work: () => T): T {
    const before = this.#isUntracked;
    this.#isUntracked = true;
    try {
      return work();
    } finally {
      this.#isUntracked = before;
    }
  }

  provider(name: string): Provider | undefined {
    this.refresh();
    return this.#providers.get(name);
  }

  /** Every provider in the tree of a host or a pool. */
  *providers(): Generator<Provider> {
    for (const trees of [this.hosts, this.pools]) for (const tree of trees.values()) yield* tree.providers;
  }

  /** `domain` is a whole path, as `domainOf` returns it. */
  hostsIn(level: string, domain: string): Host[] {
    const { hosts } = this;
    if (level === 'host') return [hosts.get(domain) ?? []].flat();
    let domains = this.#domains.get(level);
    if (!domains) {
      domains = new Map();
      for (const host of hosts.values()) {
        const name = domainOf(host, level);
        if (name !== undefined) getOrInsert(domains, name, () => []).push(host.root);
      }
      if (domains.size > 0) this.#domains.set(level, domains);
    }
    return (domains.get(domain) ?? []).flatMap(({ tree }) => tree ?? []);
  }

  /** Whether any aggregate names this tenant in `filter_tenant_id`. */
  isTenantListed(tenant: string): boolean {
    this.#listedTenants ??= new Set([...this.#aggregates.values()].flatMap(({ rules }) => [...(rules.tenants ?? [])]));
    return this.#listedTenants.has(tenant);
  }

  /** The ledger's entity, if it has one. Unlike the other reads, this and `providerEntities` rebuild no tree. */
  providerEntity(id: Extract<EntityId, { type: ProviderRecord['type'] }>): ProviderRecord | undefined {
    if (id.type === 'policy') return this.#policyEntity;
    if (id.type === 'aggregate') return this.#aggregates.get(id.aggregate)?.entity;
    const provider = this.#providers.get(id.provider);
    return provider && recordOf(provider, id);
  }

  /** It may be paused while the fleet changes, and visits whatever exists throughout. */
  *providerEntities(): Generator<ProviderRecord> {
    if (this.#policyEntity) yield this.#policyEntity;
    for (const { entity } of this.#aggregates.values()) if (entity) yield entity;
    for (const provider of this.#providers.values()) yield* recordsOf(provider);
  }

  /** The records of capabilities for names that are in no tree. */
  capabilitiesWithoutProvider(): CapabilitiesEntity[] {
    const records: CapabilitiesEntity[] = [];
    for (const { root, capabilityRecords } of this.#providers.values()) if (!root) records.push(...capabilityRecords);
    return records;
  }

  conditions(): ConditionEntity[] {
    const conditions: ConditionEntity[] = [];
    for (const { hasCondition, condition } of this.#providers.values()) if (hasCondition) conditions.push(condition);
    return conditions;
  }

  protected setPolicy(entity: PolicyEntity | undefined): void {
    this.#policyEntity = entity;
    this.#policy = policyWith(this.settings);
    this.#builder = undefined;
    for (const provider of this.#providers.values()) this.#markStale(provider);
  }

  protected setReport(name: string, report: ProviderEntity | undefined): void {
    const root = this.getOrCreate(name);
    const previous = root.report;
    const before = providerNamesIn(previous).map((member) => this.getOrCreate(member));
    for (const provider of before) if (provider.root === root) provider.root = undefined;
    for (const member of providerNamesIn(report)) this.getOrCreate(member).root = root;
    root.report = report;
    if (!isDeepStrictEqual(sharedClasses(previous), sharedClasses(report))) {
      for (const aggregate of root.aggregates) this.#setPoolMembership(aggregate, root, report?.shared === true);
    }
    if (previous && (!report || previous.shared !== report.shared)) this.#removeRoot(root);
    this.#markStale(root);
    for (const provider of before) {
      if (!provider.root) provider.tree = undefined;
      this.dropIfUnreferenced(provider);
    }
  }

  protected setCondition(name: string, condition: ConditionEntity | undefined): void {
    const provider = this.getOrCreate(name);
    provider.condition = condition ?? { type: 'condition', provider: name };
    provider.hasCondition = condition !== undefined;
    this.markChanged(provider);
    this.dropIfUnreferenced(provider);
  }

  protected setLoad(name: string, load: LoadEntity | undefined): void {
    const provider = this.getOrCreate(name);
    provider.load = load;
    this.markChanged(provider);
    this.dropIfUnreferenced(provider);
  }

  protected setCapabilities(entity: CapabilitiesEntity, present: boolean): void {
    const provider = this.getOrCreate(entity.provider);
    const records = provider.capabilityRecords;
    const index = records.findIndex(({ source }) => source === entity.source);
    this.capabilityNames.replace(records[index], present ? entity : undefined);
    provider.capabilityRecords = records.toSpliced(index < 0 ? records.length : index, 1, ...(present ? [entity] : []));
    provider.forgetCapabilities();
    this.#markStale(provider);
    this.dropIfUnreferenced(provider);
  }

  protected setAggregate(name: string, entity: AggregateEntity | undefined): void {
    const aggregate = this.#getOrCreateAggregate(name);
    if (!isDeepStrictEqual(aggregate.entity?.capabilities ?? [], entity?.capabilities ?? []))
      for (const member of aggregate.members) member.forgetCapabilities();
    this.capabilityNames.replace(aggregate.entity, entity);
    aggregate.entity = entity;
    this.#builder = undefined;
    aggregate.rules = readMetadata(entity?.metadata ?? {});
    this.#listedTenants = undefined;
    for (const member of aggregate.members) this.#markStale(member);
    this.#dropAggregateIfEmpty(aggregate);
  }

  protected setMembership(membership: MembershipEntity, present: boolean): void {
    const aggregate = this.#getOrCreateAggregate(membership.aggregate);
    const provider = this.getOrCreate(membership.provider);
    setMember(aggregate.members, provider, present);
    const others = provider.aggregates.filter((other) => other !== aggregate);
    provider.aggregates = (present ? others.concat(aggregate) : others).toSorted(byName);
    if (aggregate.entity?.capabilities.length) provider.forgetCapabilities();
    if (provider.report?.shared) this.#setPoolMembership(aggregate, provider, present);
    this.#markStale(provider);
    this.dropIfUnreferenced(provider);
    this.#dropAggregateIfEmpty(aggregate);
  }

  /** The group index for updates. Unlike `groups`, it rebuilds no tree. */
  protected get groupsWithoutRefresh(): GroupIndex {
    return this.#groups;
  }

  /** Unlike `provider`, it rebuilds no tree. */
  protected providerWithoutRefresh(name: string): Provider | undefined {
    return this.#providers.get(name);
  }

  protected getOrCreate(name: string): Provider {
    const known = this.#providers.get(name);
    if (known) return known;
    const provider = new Provider(name);
    this.#providers.set(name, provider);
    return provider;
  }

  markChanged({ root }: Provider): void {
    if (root && !this.#isUntracked) this.#changes.touch(root);
  }

  protected dropIfUnreferenced(provider: Provider): void {
    if (provider.isUnreferenced) this.#providers.delete(provider.name);
  }

  #markStale({ root }: Provider): void {
    if (!root || root.isStale) return;
    root.isStale = true;
    this.#stale.push(root);
  }

  /** A host's tree depends on which pools it can reach and on their classes, but on nothing else about a pool. */
  #setPoolMembership(aggregate: Aggregate, pool: Provider, isMember: boolean): void {
    setMember(aggregate.pools, pool, isMember);
    for (const member of aggregate.members) this.#markStale(member);
  }

  #removeRoot(root: Provider): void {
    root.tree = undefined;
    this.#hosts.delete(root.name);
    this.#pools.delete(root.name);
    this.#changes.delete(root);
    this.#removalCount += 1;
    this.#invalidateDomains(root);
  }

  #invalidateDomains(root: Provider): void {
    if (this.#domains.size > 0) this.#domains.clear();
    if (root.occupants > 0) this.#groups.topologyChanged();
  }

  /** Rebuilds the stale trees. Every read does this first. */
  refresh(): void {
    if (this.#stale.length > 0) runAtOnce(this.refreshInSteps());
  }

  *refreshInSteps(): Steps {
    for (let root = this.#stale[this.#rebuilt]; root; root = this.#stale[this.#rebuilt]) {
      this.#rebuilt += 1;
      root.isStale = false;
      if (!root.report) continue;
      this.#builder ??= new TreeBuilder(this.#policy, (name) => this.getOrCreate(name));
      const former = root.ownTree;
      const tree = this.#builder.build(root, root.report);
      (root.report.shared ? this.#pools : this.#hosts).set(root.name, tree);
      if (!former || !hasSameDomains(former, tree)) this.#invalidateDomains(root);
      this.#changes.touch(root);
      this.#treesBuilt += 1;
      yield;
    }
    if (this.#rebuilt > 0) [this.#stale, this.#rebuilt] = [[], 0];
  }

  #getOrCreateAggregate(name: string): Aggregate {
    const aggregate = this.#aggregates.get(name) ?? {
      name,
      entity: undefined,
      rules: readMetadata({}),
      members: new Set(),
      pools: new Set(),
    };
    this.#aggregates.set(name, aggregate);
    return aggregate;
  }

  #dropAggregateIfEmpty({ name, entity, members }: Aggregate): void {
    if (!entity && members.size === 0) this.#aggregates.delete(name);
  }
}

/** Every provider name in a root's report, including its retired children. */
export function providerNamesIn(report: ProviderEntity | undefined): string[] {
  return report ? [...flattenTree(report).map(({ provider }) => provider), ...(report.retired ?? [])] : [];
}

function sharedClasses(report: ProviderEntity | undefined): string[] | undefined {
  return report?.shared ? Object.keys(report.inventory ?? {}).sort() : undefined;
}

export function setMember<Item>(set: Set<Item>, item: Item, present: boolean): void {
  if (present) set.add(item);
  else set.delete(item);
}
