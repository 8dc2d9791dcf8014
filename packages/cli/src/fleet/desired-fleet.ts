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
import { CLASSES_BY_HEADING } from './sheet-columns.ts';

const TYPES = [
  'provider.inventory',
  'provider.capabilities',
  'provider.set',
  'aggregate.set',
  'tenant.set',
  'policy.set',
];
const PROVIDER_SET_FIELDS = [
  'type',
  'v',
  'id',
  'by',
  'provider',
  'providers',
  'status',
  'reason',
  'capabilities',
  'machineId',
];
const ABOUT_OTHER_TYPES = `these files hold ${TYPES.join(', ')}. See "berth send" and "berth export --format yaml"`;
const EXAMPLE = '{type: provider.inventory, provider: h1, inventory: {VCPU: 64, MEMORY_MB: 256G}}';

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
  status?: Located<'enabled' | 'disabled'> & { readonly reason?: string };
  machineId?: Located<string>;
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
    // As in a reporter's provider file.
    const typed = isObject(value) && 'provider' in value ? { type: 'provider.inventory', ...value } : value;
    const problems = misnamedClassesIn(typed);
    const input = withSizesRead(typed, (problem) => problems.push(problem));
    const parsed = parseMessage(topicOf(input), input);
    const type = isObject(input) ? String(input.type ?? '') : '';
    const isOtherType = parsed.ok || type.startsWith('sim.') || type === 'boot' || type === 'workload.adopt';
    if (!type) this.#fail(where, `a file is a list of messages, each with its type, such as ${EXAMPLE}`);
    else if (isOtherType && !TYPES.includes(type))
      this.#fail(where, `a ${type} is not part of a fleet; ${ABOUT_OTHER_TYPES}`);
    else if (problems.length > 0) this.#fail(where, problems.join('; '));
    else if (parsed.ok) this.#define(parsed.message as Command | Report, where);
    else this.#fail(where, parsed.reason.message);
    // Its name still counts as listed, so that one error causes no others.
    const { provider } = labelOf(typed);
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
    const fields = REPORTER_FIELDS.filter((field) => field in report && field !== 'machineId');
    if (fields.length > 0) this.#fail(where, `only a reporter sends ${formatList(fields)}; remove it from the file`);
    const nodes = flattenTree(report);
    if (!nodes.every(({ provider }) => this.#isFirst(`provider ${provider}`, where))) return;
    this.provider(report.provider, where).tree = { where, value: report };
    if (report.machineId) this.#defineMachine(report.provider, report.machineId, where);
    for (const { provider, capabilities } of nodes) {
      this.provider(provider, where);
      if (capabilities) this.#defineCapabilities(provider, AGENT_SOURCE, capabilities, where);
    }
  }

  #defineCapabilities(name: string, source: string | null, value: string[], where: string): void {
    if (this.#isFirst(`the list of capabilities of ${name} from ${source ?? 'the operator'}`, where))
      this.provider(name, where).capabilities.set(source, { where, value });
  }

  #defineMachine(name: string, value: string, where: string): void {
    if (this.#isFirst(`the machineId of ${name}`, where)) this.provider(name, where).machineId = { where, value };
  }

  #defineSettings(command: CommandOf<'provider.set'>, where: string): void {
    const { provider, providers = provider === undefined ? [] : [provider], status, capabilities } = command;
    const { reason, machineId } = command;
    const other = Object.keys(command).find((field) => !PROVIDER_SET_FIELDS.includes(field));
    const isAction = status === 'draining' || status === 'fenced';
    if (isAction)
      this.#fail(where, 'status: must be enabled or disabled; use "berth drain" or "berth providers fence"');
    else if (other)
      this.#fail(where, `${other}: a fleet's files set only a provider's status, reason, capabilities and machineId`);
    for (const name of new Set(providers)) {
      const desired = this.provider(name, where);
      if (status && !isAction && this.#isFirst(`the status of ${name}`, where))
        desired.status = { where, value: status, reason };
      if (machineId) this.#defineMachine(name, machineId, where);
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

/** The flags and a sheet say `cpus`. In a message that would be a class of its own, which no boot asks for. */
function misnamedClassesIn(message: unknown): string[] {
  return ['inventory', 'quota', 'limit'].flatMap((field) => {
    const amounts = isObject(message) ? message[field] : undefined;
    return Object.keys(isObject(amounts) ? amounts : {}).flatMap((name) => {
      const meant = CLASSES_BY_HEADING.get(name);
      return meant && meant !== name.toUpperCase() ? `${field}.${name}: that class is called ${meant}` : [];
    });
  });
}
