// How a message and its result appear in the history. Fields are copied by name, so no `spec` can get there.
import {
  type Command,
  type ExternalProviderChange,
  type HistoryEvent,
  type Report,
  type Request,
  type ResultBody,
  reportSchemas,
  truncated,
} from '@berth/api';
import { type HistoryLine, instanceTotalsOf, resourcesOf } from '@berth/state';

const MAX_TEXT_LENGTH = 1000;
const MAX_LINE_LENGTH = 256 * 1024;
const TRUNCATED_LIST_LENGTH = 50;

export type Message = Request | Command | Report;

const SIZE_FIELDS = ['count', 'resources', 'priority'];
const ASKED_FIELDS: Partial<Record<Message['type'], readonly string[]>> = {
  boot: [...SIZE_FIELDS, 'gang', 'durationSeconds', 'startAt', 'maxMoving'],
  update: ['count', 'priority', 'preemptible', 'movable', 'durationSeconds', 'maxMoving'],
  resize: ['resources'],
  move: ['instance', 'to'],
  rebalance: ['goal', 'maxMoves'],
  'workload.adopt': SIZE_FIELDS,
  'provider.set': ['status', 'reason', 'deadlineSeconds', 'capabilities', 'machineId', 'inventory', 'topology'],
  'provider.rename': ['to'],
  'provider.inventory': ['inventory', 'topology'],
  'provider.capabilities': ['source', 'capabilities'],
  'tenant.set': ['parent', 'quota', 'limit', 'weight'],
  'aggregate.set': ['providers', 'addProviders', 'removeProviders', 'metadata', 'capabilities'],
  'policy.set': ['policy'],
};

/** Its `resources` are all that one instance takes, with its parts. */
export function askedIn(message: Message): HistoryEvent['asked'] {
  let asked: Record<string, unknown> | undefined;
  for (const field of ASKED_FIELDS[message.type] ?? []) {
    const value = message[field as keyof Message];
    if (value === undefined) continue;
    asked ??= {};
    asked[field] = value;
  }
  if ((message.type === 'boot' || message.type === 'workload.adopt') && message.parts)
    return { ...asked, resources: resourcesOf(instanceTotalsOf(message)) };
  return asked;
}

/** The providers that a command names besides its subject. */
export function otherProvidersIn(message: Message | undefined): string[] | undefined {
  if (message?.type === 'provider.rename') return [message.to];
  if (message?.type !== 'aggregate.set') return undefined;
  const { providers, addProviders, removeProviders } = message;
  const names = new Set([providers, addProviders, removeProviders].flatMap((list) => list ?? []));
  return names.size > 0 ? [...names] : undefined;
}

/** The events of one provider's change in an `external.apply`. Its workloads' events come from their notifications. */
export function providerEventsIn(change: ExternalProviderChange): Array<Omit<HistoryLine, 'time'>> {
  const { provider, ifGeneration, parent, inventory, shared, capabilities, disabled, rename } = change;
  const memberships = (field: string, aggregates: readonly string[] = []): Array<Omit<HistoryLine, 'time'>> =>
    aggregates.map((aggregate) => ({
      type: 'aggregate.set',
      aggregate,
      providers: [provider],
      asked: { [field]: [provider] },
    }));
  const events: Array<Omit<HistoryLine, 'time'>> = [];
  if (ifGeneration === null || inventory || parent !== undefined || shared !== undefined)
    events.push({
      type: ifGeneration === null ? 'provider.added' : 'provider.inventory',
      provider,
      asked: { inventory, parent, shared },
    });
  if (capabilities) events.push({ type: 'provider.capabilities', provider, asked: { capabilities } });
  if (disabled !== undefined)
    events.push({ type: 'provider.set', provider, asked: { status: disabled ? 'disabled' : 'enabled' } });
  events.push(
    ...memberships('addProviders', change.addAggregates),
    ...memberships('removeProviders', change.removeAggregates),
  );
  if (rename !== undefined)
    events.push({ type: 'provider.rename', provider, providers: [rename], asked: { to: rename } });
  if (change.delete) events.push({ type: 'provider.delete', provider });
  return events;
}

/** Undefined if the result is no event. An answer to a record that can't be parsed has no `answered`. */
export function eventTypeOf(
  { status, reason, dryRun, repeat, instances, before }: ResultBody,
  isAnswer: boolean,
  answered: Message | undefined,
): HistoryEvent['type'] | undefined {
  if (dryRun || repeat || (answered && isReport(answered))) return undefined;
  // `berth maintain` records its progress every few seconds.
  if (answered?.type === 'provider.set' && answered.maintenance !== undefined && !askedIn(answered)) return undefined;
  // As a notification, it ends a boot that has been waiting.
  if (status === 'invalid') return isAnswer ? undefined : 'refused';
  if (status === 'refused') return status;
  if (answered?.type === 'rebalance' || before) return 'rebalanced';
  switch (status) {
    case 'drained':
      return 'provider.drained';
    case 'rebalanced':
      return 'rebalance.ended';
    case 'released':
      if (instances?.length === 0) return undefined;
      return reason?.code === 'finished' || reason?.code === 'expired' ? reason.code : status;
    case 'applied':
      if (answered?.type === 'workload.adopt') return 'adopted';
      if (answered?.type === 'fleet.apply') return undefined;
      return answered?.type.includes('.') ? (answered.type as HistoryEvent['type']) : undefined;
    default:
      return status;
  }
}

function isReport({ type }: Message): boolean {
  return Object.hasOwn(reportSchemas, type);
}

export function shortened(text: string): string {
  return truncated(text, MAX_TEXT_LENGTH);
}

/** A record that Kafka refuses would stop the cell, so a line has a limit. */
export function encodeEvent(event: HistoryLine): string {
  const line = JSON.stringify(event);
  if (line.length <= MAX_LINE_LENGTH) return line;
  const cut = <Item>(items: readonly Item[] | undefined): Item[] | undefined => items?.slice(0, TRUNCATED_LIST_LENGTH);
  const { places, providers, evicts } = event;
  const lists = { places: cut(places), providers: cut(providers), evicts: cut(evicts) };
  return JSON.stringify({ ...event, ...lists, asked: undefined, truncated: true });
}
