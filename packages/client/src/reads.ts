import type * as api from '@berth/api';
import { stringifyJson } from '@berth/api';
import type { CallOptions, CallRunner } from './calls/call-runner.ts';
import { BerthError } from './calls/errors.ts';
import { openStream, type Stream } from './calls/stream.ts';
import { type EventOptions, openEvents } from './http/events.ts';
import { type FollowOptions, followAssignments } from './http/follow-assignments.ts';
import { GatewayConnection } from './http/gateway-connection.ts';
import type { GatewayAddress } from './transport/transport.ts';

const PAGE_ITEMS = 1000;

type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** One method for each of the gateway's read routes. Lists are fetched page by page as they are iterated. */
export class GatewayReads {
  readonly #connection: GatewayConnection | undefined;
  readonly #calls: CallRunner;

  constructor(address: GatewayAddress | undefined, calls: CallRunner) {
    this.#connection = address && new GatewayConnection(address);
    this.#calls = calls;
  }

  status(options?: CallOptions): Promise<api.StatusDocument> {
    return this.#get('status', {}, options);
  }

  survival(options?: CallOptions): Promise<api.SurvivalDocument> {
    return this.#get('survival', {}, options);
  }

  map(options?: CallOptions): Promise<api.MapDocument> {
    return this.#get('map', {}, options);
  }

  activity(options?: CallOptions): Promise<api.ActivityDocument> {
    return this.#get('activity', {}, options);
  }

  policy(options?: CallOptions): Promise<api.PolicyDocument> {
    return this.#get('policy', {}, options);
  }

  providers(filters: api.ProviderFilters = {}, options?: CallOptions): AsyncIterable<api.ProviderDocument> {
    return this.#list('providers', filters, options);
  }

  async provider(name: string, options?: CallOptions): Promise<api.ProviderDocument | api.ChildDocument> {
    return this.#get(pathOf('providers', name), {}, options);
  }

  async details(provider: string, options?: CallOptions): Promise<api.DetailsDocument> {
    return this.#get(`${pathOf('providers', provider)}/details`, {}, options);
  }

  /** The `uid` of every instance that holds a share of the pool. The list is always current and complete. */
  async shares(pool: string, options?: CallOptions): Promise<api.SharesDocument> {
    return this.#get(`${pathOf('providers', pool)}/shares`, {}, options);
  }

  workloads(filters: api.WorkloadFilters = {}, options?: CallOptions): AsyncIterable<api.WorkloadDocument> {
    return this.#list('workloads', filters, options);
  }

  /** `tenant` is needed if several tenants have a workload of this name. */
  async workload(
    name: string,
    { tenant, ...options }: { tenant?: string } & CallOptions = {},
  ): Promise<api.WorkloadDocument> {
    return this.#get(pathOf('workloads', name), { tenant }, options);
  }

  /** The instances that wait for capacity, in queue order, and the bookings. */
  waiting({
    tenant,
    group,
    search,
    ...options
  }: api.WaitingFilters & CallOptions = {}): AsyncIterable<api.WaitingDocument> {
    return this.#list('waiting', { tenant, group, search }, options);
  }

  /** Those that are under way, and then those that have lately ended. */
  async rebalances(filters: api.RebalanceFilters = {}, options?: CallOptions): Promise<api.RebalanceDocument[]> {
    return (await this.#get<{ items: api.RebalanceDocument[] }>('rebalances', filters, options)).items;
  }

  tenants(filters: api.TenantFilters = {}, options?: CallOptions): AsyncIterable<api.TenantDocument> {
    return this.#list('tenants', filters, options);
  }

  async tenant(name: string, options?: CallOptions): Promise<api.TenantDocument> {
    return this.#get(pathOf('tenants', name), {}, options);
  }

  aggregates(options?: CallOptions): AsyncIterable<api.AggregateDocument> {
    return this.#list('aggregates', {}, options);
  }

  async aggregate(name: string, options?: CallOptions): Promise<api.AggregateDocument> {
    return this.#get(pathOf('aggregates', name), {}, options);
  }

  capabilities(filters: { namespace?: string } = {}, options?: CallOptions): AsyncIterable<api.CapabilityDocument> {
    return this.#list('capabilities', filters, options);
  }

  /** Explains why a workload is where it is, why it waits, or why it is not on `host`. */
  async explain(
    workload: string,
    about: { tenant?: string; host?: string; instance?: number } = {},
    options?: CallOptions,
  ): Promise<api.ExplanationDocument> {
    return this.#get(`${pathOf('workloads', workload)}/explanation`, about, options);
  }

  /** How many more boots of a shape would fit, and which resource runs out first. */
  capacity(shape: api.CapacityQuestion, options?: CallOptions): Promise<api.CapacityDocument> {
    return this.#call((signal) => this.#gateway.json('/v1/capacity', signal, stringifyJson(shape)), options);
  }

  /** What happened, and why. It covers workloads and providers that are gone. */
  history(filters: api.HistoryFilters = {}, options?: CallOptions): AsyncIterable<api.HistoryEvent> {
    return this.#list('history', filters, options);
  }

  /** Resource-hours by tenant and class. */
  usage(filters: api.UsageFilters = {}, options?: CallOptions): Promise<api.UsageDocument> {
    return this.#get('usage', filters, options);
  }

  /** Exports the cell as a scenario in JSON Lines. A chunk of text may end in the middle of a line. */
  export(options: CallOptions = {}): AsyncIterable<string> {
    return this.#text('/v1/export', options);
  }

  /** Like `export`, for a header and the ledger's records. Their format is internal. */
  records({ workloads = true, ...options }: { workloads?: boolean } & CallOptions = {}): AsyncIterable<string> {
    return this.#text(`/v1/records?workloads=${workloads}`, options);
  }

  /** Streams the records of these topics. It resumes after a broken connection, or else throws NoAnswer. */
  events(topics: readonly api.Topic[], options: EventOptions = {}): Stream<api.EventDocument> {
    return openStream(async (signal) => openEvents(this.#gateway, topics, signal, options), this.#calls, options);
  }

  /**
   * Yields everything that should run on a host: now, and again after each change. It survives outages, and waits for a
   * host that is not yet registered.
   */
  assignments(host: string, options: FollowOptions = {}): AsyncIterable<api.AssignmentsDocument> {
    const path = `${pathOf('providers', host)}/assignments`;
    return followAssignments((query, once) => this.#get(path, query, once), this.#calls, options);
  }

  async *#text(path: string, options: CallOptions): AsyncIterable<string> {
    const ended = this.#calls.signalOf(options);
    yield* await this.#call((signal) => this.#gateway.streamText(path, AbortSignal.any([signal, ended])), options);
  }

  async *#list<Item>(path: string, filters: Query, options?: CallOptions): AsyncIterable<Item> {
    let cursor: string | undefined;
    do {
      const page: api.Page<Item> = await this.#get(path, { ...filters, limit: PAGE_ITEMS, cursor }, options);
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
  }

  #get<Body>(path: string, query: Query, options?: CallOptions): Promise<Body> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
    return this.#call(
      (signal) => this.#gateway.json(`/v1/${path}${search.size > 0 ? `?${search}` : ''}`, signal),
      options,
    );
  }

  #call<Value>(attempt: (signal: AbortSignal) => Promise<Value>, options?: CallOptions): Promise<Value> {
    return this.#calls.run({ attempt, repeatable: true }, options);
  }

  get #gateway(): GatewayConnection {
    if (this.#connection) return this.#connection;
    throw new BerthError('no-gateway', 'reads are served by a gateway: give connect() its url as well');
  }
}

/** URL parsing drops the segments `.` and `..` however they are encoded, so such a name would hit another route. */
function pathOf(list: string, name: string): string {
  if (/^\.{0,2}$/.test(name))
    throw new BerthError('invalid', `a URL can't hold the name "${name}"; find it in the list of ${list}`);
  return `${list}/${encodeURIComponent(name)}`;
}
