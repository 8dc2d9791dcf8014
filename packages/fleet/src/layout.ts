import { isDeepStrictEqual } from 'node:util';
import { Recency } from '@berth/collections';
import {
  type AggregateEntity,
  branchesOf,
  type CapabilitiesEntity,
  type ConditionEntity,
  DEFAULT_POLICY,
  type MembershipEntity,
  type Policy,
  type PolicySettings,
  type ProviderEntity,
  policyWith,
} from '@berth/contracts';
import { type Aggregate, readMetadata } from './aggregate.ts';
import { domainOf, Groups } from './groups.ts';
import { Provider } from './provider.ts';
import { growTree, type Host, type Tree } from './tree.ts';

/**
 * The providers, aggregates and policy: the fleet apart from what runs on it. Entities arrive in any order. A tree
 * that they touch is only marked, and is worked out again once, when it is next read.
 */
export class Layout {
  readonly #providers = new Map<string, Provider>();
  readonly #aggregates = new Map<string, Aggregate>();
  readonly #hosts = new Map<string, Host>();
  readonly #pools = new Map<string, Tree>();
  readonly #groups = new Groups();
  readonly #stale = new Set<Provider>();
  readonly #recency = new Recency<Provider>();
  readonly #domains = new Map<string, Map<string, Provider[]>>();
  #listedTenants: Set<string> | undefined;
  #settings: PolicySettings = {};
  #policy = DEFAULT_POLICY;
  #epoch = 0;
  #unnoticed = false;

  get policy(): Policy {
    return this.#policy;
  }

  /** What the operator has set of the policy. */
  get settings(): PolicySettings {
    return this.#settings;
  }

  get hosts(): ReadonlyMap<string, Host> {
    this.refresh();
    return this.#hosts;
  }

  get pools(): ReadonlyMap<string, Tree> {
    this.refresh();
    return this.#pools;
  }

  get groups(): Groups {
    this.refresh();
    return this.#groups;
  }

  get aggregates(): ReadonlyMap<string, Aggregate> {
    return this.#aggregates;
  }

  /** Grows with every change to a root or what it holds; `changedSince` tells which. */
  get version(): number {
    this.refresh();
    return this.#recency.version;
  }

  /** Grows when a root goes away, which `changedSince` can't tell. */
  get epoch(): number {
    return this.#epoch;
  }

  changedSince(version: number): Provider[] {
    this.refresh();
    return this.#recency.since(version);
  }

  /** Keeps the work's changes out of `changedSince`. It must undo them all, and read no cache meanwhile. */
  unnoticed<Answer>(work: () => Answer): Answer {
    const before = this.#unnoticed;
    this.#unnoticed = true;
    try {
      return work();
    } finally {
      this.#unnoticed = before;
    }
  }

  provider(name: string): Provider | undefined {
    this.refresh();
    return this.#providers.get(name);
  }

  /** Every provider that is part of a host or is a pool. */
  *providers(): Generator<Provider> {
    for (const trees of [this.hosts, this.pools]) for (const tree of trees.values()) yield* tree.providers;
  }

  hostsIn(level: string, domain: string): Host[] {
    const { hosts } = this;
    if (level === 'host') return [hosts.get(domain) ?? []].flat();
    let domains = this.#domains.get(level);
    if (!domains) {
      domains = new Map();
      for (const host of hosts.values()) {
        const name = domainOf(host, level);
        if (name !== undefined) (domains.get(name) ?? domains.set(name, []).get(name))?.push(host.root);
      }
      if (domains.size > 0) this.#domains.set(level, domains);
    }
    return (domains.get(domain) ?? []).flatMap(({ tree }) => tree ?? []);
  }

  /** Whether any aggregate lets this tenant in by name. */
  listsTenant(tenant: string): boolean {
    this.#listedTenants ??= new Set(
      [...this.#aggregates.values()].flatMap(({ rules }) => [...(rules.tenants ?? [])]),
    );
    return this.#listedTenants.has(tenant);
  }

  protected setPolicy(settings: PolicySettings): void {
    this.#settings = settings;
    this.#policy = policyWith(settings);
    for (const provider of this.#providers.values()) this.#markStale(provider);
  }

  protected setReport(name: string, report: ProviderEntity | undefined): void {
    const root = this.mention(name);
    const previous = root.report;
    const before = namesIn(previous).map((member) => this.mention(member));
    for (const provider of before) if (provider.root === root) provider.root = undefined;
    for (const member of namesIn(report)) this.mention(member).root = root;
    root.report = report;
    if (!isDeepStrictEqual(sharedClasses(previous), sharedClasses(report))) {
      for (const aggregate of root.aggregates) this.#rewire(aggregate, root, report?.shared === true);
    }
    if (previous && (!report || previous.shared !== report.shared)) this.#uproot(root);
    this.#markStale(root);
    for (const provider of before) {
      if (!provider.root) provider.tree = undefined;
      this.tidy(provider);
    }
  }

  protected setCondition(condition: ConditionEntity): void {
    const provider = this.mention(condition.provider);
    provider.condition = condition;
    this.touch(provider);
    this.tidy(provider);
  }

  protected setCapabilities(
    { provider: name, source, capabilities }: CapabilitiesEntity,
    present: boolean,
  ): void {
    const provider = this.mention(name);
    if (present) provider.sources.set(source, capabilities);
    else provider.sources.delete(source);
    this.#markStale(provider);
    this.tidy(provider);
  }

  protected setAggregate(name: string, entity: AggregateEntity | undefined): void {
    const aggregate = this.#mentionAggregate(name);
    aggregate.entity = entity;
    aggregate.rules = readMetadata(entity?.metadata ?? {}).rules;
    this.#listedTenants = undefined;
    for (const member of aggregate.members) this.#markStale(member);
    this.#tidyAggregate(aggregate);
  }

  protected setMembership(membership: MembershipEntity, present: boolean): void {
    const aggregate = this.#mentionAggregate(membership.aggregate);
    const provider = this.mention(membership.provider);
    include(aggregate.members, provider, present);
    include(provider.aggregates, aggregate, present);
    if (provider.report?.shared) this.#rewire(aggregate, provider, present);
    this.#markStale(provider);
    this.tidy(provider);
    this.#tidyAggregate(aggregate);
  }

  /** The groups, for counting: unlike reading them, that needs no tree to be up to date. */
  protected get groupCounts(): Groups {
    return this.#groups;
  }

  protected mention(name: string): Provider {
    const known = this.#providers.get(name);
    if (known) return known;
    const provider = new Provider(name);
    this.#providers.set(name, provider);
    return provider;
  }

  protected touch({ root }: Provider): void {
    if (root && !this.#unnoticed) this.#recency.touch(root);
  }

  protected tidy(provider: Provider): void {
    if (provider.forgotten) this.#providers.delete(provider.name);
  }

  #markStale({ root }: Provider): void {
    if (root) this.#stale.add(root);
  }

  /** Which pools serve a host, and with which classes, is part of its tree. Nothing else about a pool is. */
  #rewire(aggregate: Aggregate, pool: Provider, serves: boolean): void {
    include(aggregate.pools, pool, serves);
    for (const member of aggregate.members) this.#markStale(member);
  }

  #uproot(root: Provider): void {
    root.tree = undefined;
    this.#hosts.delete(root.name);
    this.#pools.delete(root.name);
    this.#recency.forget(root);
    this.#epoch += 1;
    this.#relocate(root);
  }

  #relocate(root: Provider): void {
    this.#domains.clear();
    if (root.occupants > 0) this.#groups.topologyChanged();
  }

  /** Works out the trees that are marked, as any read would. */
  refresh(): void {
    if (this.#stale.size === 0) return;
    for (const root of this.#stale) {
      if (!root.report) continue;
      const topology = root.tree?.topology;
      const tree = growTree(root, root.report, this.#policy, (name) => this.mention(name));
      (root.report.shared ? this.#pools : this.#hosts).set(root.name, tree);
      if (!isDeepStrictEqual(topology, tree.topology)) this.#relocate(root);
      this.#recency.touch(root);
    }
    this.#stale.clear();
  }

  #mentionAggregate(name: string): Aggregate {
    const aggregate = this.#aggregates.get(name) ?? {
      name,
      entity: undefined,
      rules: readMetadata({}).rules,
      members: new Set(),
      pools: new Set(),
    };
    this.#aggregates.set(name, aggregate);
    return aggregate;
  }

  #tidyAggregate({ name, entity, members }: Aggregate): void {
    if (!entity && members.size === 0) this.#aggregates.delete(name);
  }
}

/** Every provider name that a root's report owns. */
export function namesIn(report: ProviderEntity | undefined): string[] {
  return report ? [...branchesOf(report).map(({ provider }) => provider), ...(report.retired ?? [])] : [];
}

function sharedClasses(report: ProviderEntity | undefined): string[] | undefined {
  return report?.shared ? Object.keys(report.inventory ?? {}).sort() : undefined;
}

export function include<Item>(set: Set<Item>, item: Item, present: boolean): void {
  if (present) set.add(item);
  else set.delete(item);
}
