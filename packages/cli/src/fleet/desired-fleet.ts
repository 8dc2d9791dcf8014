import {
  type Command,
  type CommandOf,
  flattenTree,
  formatList,
  isObject,
  labelOf,
  parseMessage,
  REPORTER_FIELDS,
  type Report,
  type ReportOf,
  topicOf,
} from '@berth/api';
import { getOrInsert } from '@berth/base';
import { type FileMessage, withSizesRead } from '@berth/base/files';
import { AGENT_SOURCE } from '@berth/state';

const TYPES = [
  'provider.inventory',
  'provider.capabilities',
  'provider.set',
  'aggregate.set',
  'tenant.set',
  'policy.set',
];
const PROVIDER_SET_FIELDS = ['type', 'v', 'id', 'by', 'provider', 'providers', 'status', 'capabilities'];

/** `where` is `file:line`. */
export interface Remark {
  readonly where?: string;
  readonly message: string;
}

export interface Located<Value> {
  readonly where: string;
  readonly value: Value;
}

export interface DesiredProvider {
  readonly where: string;
  tree?: Located<ReportOf<'provider.inventory'>>;
  status?: Located<'enabled' | 'disabled'>;
  /** By source. Null is the operator. */
  readonly capabilities: Map<string | null, Located<string[]>>;
  /** A sheet lists all of its aggregates. */
  listsAggregates?: boolean;
}

export interface DesiredAggregate {
  readonly where: string;
  /** Without one, the files only add members to it. */
  definition?: Located<CommandOf<'aggregate.set'>>;
  /** Where each is listed. */
  readonly members: Map<string, string>;
}

/** All that the files define, in whatever order they do. */
export class DesiredFleet {
  readonly providers = new Map<string, DesiredProvider>();
  readonly aggregates = new Map<string, DesiredAggregate>();
  readonly tenants = new Map<string, Located<CommandOf<'tenant.set'>>>();
  /** Undefined if no file mentions the policy. */
  policy: Located<Map<string, Located<unknown>>> | undefined;
  readonly errors: Remark[] = [];
  readonly #places = new Map<string, string>();

  add({ value, where }: FileMessage): void {
    const problems: string[] = [];
    const input = withSizesRead(value, (problem) => problems.push(problem));
    const parsed = parseMessage(topicOf(input), input);
    const type = isObject(input) ? String(input.type) : '';
    const isOtherType = parsed.ok || type.startsWith('sim.') || type === 'boot';
    if (isOtherType && !TYPES.includes(type))
      this.#fail(where, `a ${type} is not part of a fleet; these files hold ${TYPES.join(', ')}. See "berth send"`);
    else if (parsed.ok) this.#define(parsed.message as Command | Report, where);
    else this.#fail(where, problems.join('; ') || parsed.reason.message);
    // Its name still counts as listed, so that one error causes no others.
    const { provider } = labelOf(value);
    if (provider !== undefined) this.provider(provider, where);
  }

  provider(name: string, where: string): DesiredProvider {
    return getOrInsert(this.providers, name, () => ({ where, capabilities: new Map() }));
  }

  /** Reports the second definition of something, and returns whether this is the first. */
  #isFirst(what: string, where: string): boolean {
    const earlier = this.#places.get(what);
    if (earlier === undefined) this.#places.set(what, where);
    else this.#fail(where, `${what} is defined twice: here, and at ${earlier}`);
    return earlier === undefined;
  }

  #define(message: Command | Report, where: string): void {
    if (message.type === 'provider.inventory') this.#defineTree(message, where);
    else if (message.type === 'provider.capabilities')
      this.#defineCapabilities(message.provider, message.source, message.capabilities, where);
    else if (message.type === 'provider.set') this.#defineSettings(message, where);
    else if (message.type === 'aggregate.set') this.#defineAggregate(message, where);
    else if (message.type === 'tenant.set' && this.#isFirst(`tenant ${message.tenant}`, where))
      this.tenants.set(message.tenant, { where, value: message });
    else if (message.type === 'policy.set') {
      this.policy ??= { where, value: new Map() };
      for (const [key, value] of Object.entries(message.policy))
        if (this.#isFirst(`policy.${key}`, where)) this.policy.value.set(key, { where, value });
    }
  }

  #defineTree(report: ReportOf<'provider.inventory'>, where: string): void {
    const fields = REPORTER_FIELDS.filter((field) => field in report);
    if (fields.length > 0) this.#fail(where, `only a reporter sends ${formatList(fields)}; remove it from the file`);
    const nodes = flattenTree(report);
    if (!nodes.every(({ provider }) => this.#isFirst(`provider ${provider}`, where))) return;
    this.provider(report.provider, where).tree = { where, value: report };
    for (const { provider, capabilities } of nodes) {
      this.provider(provider, where);
      if (capabilities) this.#defineCapabilities(provider, AGENT_SOURCE, capabilities, where);
    }
  }

  #defineCapabilities(name: string, source: string | null, value: string[], where: string): void {
    if (this.#isFirst(`the list of capabilities of ${name} from ${source ?? 'the operator'}`, where))
      this.provider(name, where).capabilities.set(source, { where, value });
  }

  #defineSettings(command: CommandOf<'provider.set'>, where: string): void {
    const { provider, providers = provider === undefined ? [] : [provider], status, capabilities } = command;
    const other = Object.keys(command).find((field) => !PROVIDER_SET_FIELDS.includes(field));
    const isAction = status === 'draining' || status === 'fenced';
    if (isAction)
      this.#fail(where, 'status: must be enabled or disabled; use "berth drain" or "berth providers fence"');
    else if (other) this.#fail(where, `${other}: a fleet's files set only a provider's status and capabilities`);
    for (const name of new Set(providers)) {
      const desired = this.provider(name, where);
      if (status && !isAction && this.#isFirst(`the status of ${name}`, where))
        desired.status = { where, value: status };
      if (capabilities) this.#defineCapabilities(name, null, capabilities, where);
    }
  }

  #defineAggregate(command: CommandOf<'aggregate.set'>, where: string): void {
    const { aggregate, providers, addProviders, removeProviders, metadata, capabilities } = command;
    if (removeProviders) this.#fail(where, 'removeProviders: list the members that it should have, in providers');
    const desired = getOrInsert(this.aggregates, aggregate, (): DesiredAggregate => ({ where, members: new Map() }));
    const isDefinition = !addProviders || metadata || capabilities;
    if (isDefinition && this.#isFirst(`aggregate ${aggregate}`, where)) desired.definition = { where, value: command };
    for (const member of providers ?? addProviders ?? []) desired.members.set(member, where);
  }

  #fail(where: string, message: string): void {
    this.errors.push({ where, message });
  }
}
