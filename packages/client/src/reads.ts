import type {
  ActivityDocument,
  AggregateDocument,
  AssignmentsDocument,
  CapabilityDocument,
  CapacityDocument,
  CapacityQuestion,
  ChildDocument,
  DetailsDocument,
  EventDocument,
  ExplanationDocument,
  MapDocument,
  Page,
  PolicyDocument,
  ProviderDocument,
  ProviderFilters,
  StatusDocument,
  Topic,
  WaitingDocument,
  WorkloadDocument,
  WorkloadFilters,
} from '@berth/contracts';
import type { GatewayAddress } from './addresses.ts';
import type { CallOptions, Calls } from './calls.ts';
import { BerthError } from './errors.ts';
import { type EventOptions, openEvents } from './events.ts';
import { type FollowOptions, followAssignments } from './follow-assignments.ts';
import { GatewayLink } from './gateway-link.ts';
import { openStream, type Stream } from './stream.ts';

const PAGE_ITEMS = 1000;

type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** A method for each of the gateway's read routes. A list is fetched page by page, as the loop goes on. */
export class Reads {
  readonly #link: GatewayLink | undefined;
  readonly #calls: Calls;

  constructor(address: GatewayAddress | undefined, calls: Calls) {
    this.#link = address && new GatewayLink(address);
    this.#calls = calls;
  }

  status(options?: CallOptions): Promise<StatusDocument> {
    return this.#get('status', {}, options);
  }

  map(options?: CallOptions): Promise<MapDocument> {
    return this.#get('map', {}, options);
  }

  activity(options?: CallOptions): Promise<ActivityDocument> {
    return this.#get('activity', {}, options);
  }

  policy(options?: CallOptions): Promise<PolicyDocument> {
    return this.#get('policy', {}, options);
  }

  providers(filters: ProviderFilters = {}, options?: CallOptions): AsyncIterable<ProviderDocument> {
    return this.#list('providers', filters, options);
  }

  async provider(name: string, options?: CallOptions): Promise<ProviderDocument | ChildDocument> {
    return this.#get(pathOf('providers', name), {}, options);
  }

  async details(provider: string, options?: CallOptions): Promise<DetailsDocument> {
    return this.#get(`${pathOf('providers', provider)}/details`, {}, options);
  }

  workloads(filters: WorkloadFilters = {}, options?: CallOptions): AsyncIterable<WorkloadDocument> {
    return this.#list('workloads', filters, options);
  }

  async workload(name: string, options?: CallOptions): Promise<WorkloadDocument> {
    return this.#get(pathOf('workloads', name), {}, options);
  }

  /** The queue, in the order in which it is served. */
  waiting(options?: CallOptions): AsyncIterable<WaitingDocument> {
    return this.#list('waiting', {}, options);
  }

  aggregates(options?: CallOptions): AsyncIterable<AggregateDocument> {
    return this.#list('aggregates', {}, options);
  }

  async aggregate(name: string, options?: CallOptions): Promise<AggregateDocument> {
    return this.#get(pathOf('aggregates', name), {}, options);
  }

  capabilities(
    filters: { namespace?: string } = {},
    options?: CallOptions,
  ): AsyncIterable<CapabilityDocument> {
    return this.#list('capabilities', filters, options);
  }

  /** Why a workload is where it is, or waits, or is not on `host`. */
  async explain(
    workload: string,
    about: { host?: string; instance?: number } = {},
    options?: CallOptions,
  ): Promise<ExplanationDocument> {
    return this.#get(`${pathOf('workloads', workload)}/explanation`, about, options);
  }

  /** How many more boots of a shape fit, and what runs out first. */
  capacity(shape: CapacityQuestion, options?: CallOptions): Promise<CapacityDocument> {
    return this.#ask((link, signal) => link.json('/v1/capacity', signal, JSON.stringify(shape)), options);
  }

  /** The cell as a scenario in JSON Lines, in chunks of text that may end anywhere. */
  async *export(options: CallOptions = {}): AsyncIterable<string> {
    const ended = this.#calls.signalOf(options);
    yield* await this.#ask(
      (link, signal) => link.text('/v1/export', AbortSignal.any([signal, ended])),
      options,
    );
  }

  /** The records of any topics. It throws NoAnswer if the connection breaks, as some may then be missed. */
  events(topics: readonly Topic[], options: EventOptions = {}): Stream<EventDocument> {
    return openStream(
      async (signal) => openEvents(this.#gateway, topics, signal, options),
      this.#calls,
      options,
    );
  }

  /** All that should run on a host: now, and again at each change. It outlasts outages, and waits for a new host. */
  assignments(host: string, options: FollowOptions = {}): AsyncIterable<AssignmentsDocument> {
    const path = `${pathOf('providers', host)}/assignments`;
    const read = (after: number | undefined, once: CallOptions): Promise<AssignmentsDocument> =>
      this.#get(path, { after }, once);
    return followAssignments(read, this.#calls, options);
  }

  async *#list<Item>(path: string, filters: Query, options?: CallOptions): AsyncIterable<Item> {
    let cursor: string | undefined;
    do {
      const page: Page<Item> = await this.#get(path, { ...filters, limit: PAGE_ITEMS, cursor }, options);
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
  }

  #get<Body>(path: string, query: Query, options?: CallOptions): Promise<Body> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
    return this.#ask(
      (link, signal) => link.json(`/v1/${path}${search.size > 0 ? `?${search}` : ''}`, signal),
      options,
    );
  }

  #ask<Value>(
    ask: (link: GatewayLink, signal: AbortSignal) => Promise<Value>,
    options?: CallOptions,
  ): Promise<Value> {
    return this.#calls.make({ attempt: (signal) => ask(this.#gateway, signal), repeatable: true }, options);
  }

  get #gateway(): GatewayLink {
    if (this.#link) return this.#link;
    throw new BerthError('no-gateway', 'reads are served by a gateway: give connect() its url as well');
  }
}

/** A URL drops the segments `.` and `..`, however they are encoded, and would then be another route's. */
function pathOf(list: string, name: string): string {
  if (/^\.{0,2}$/.test(name))
    throw new BerthError('invalid', `a URL can't hold the name "${name}"; find it in the list of ${list}`);
  return `${list}/${encodeURIComponent(name)}`;
}
