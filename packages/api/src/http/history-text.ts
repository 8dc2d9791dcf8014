// An event in words, for the CLI and the dashboard.
import { stringifyJson } from '../messages/json.ts';
import type { Cause } from '../messages/results.ts';
import { formatCount, formatList, quoteAgentWords } from '../messages/text.ts';
import type { HistoryEvent } from './history.ts';
import { describeProgress } from './summaries.ts';

const CAUSES: Record<Cause['type'], (cause: Cause) => string> = {
  preemption: (cause) => `for ${cause.workload === undefined ? "another tenant's workload" : workloadLabel(cause)}`,
  drain: ({ provider }) => `for the drain of ${provider}`,
  shedding: ({ provider }) => `to relieve ${provider}`,
  fencing: ({ provider }) => `because ${provider} was lost`,
  rebalance: () => 'for a rebalance',
  group: () => 'to stay with its group',
};

export function describeHistoryEvent(event: HistoryEvent): string {
  const { type, request, asked = {}, places = [], instances = [], evicts = [], evictsOthers, cause } = event;
  const fields = Object.entries(asked).flatMap(([field, value]) =>
    value === undefined ? [] : `${field} ${typeof value === 'string' ? value : stringifyJson(value)}`,
  );
  const unplaced = instances.filter((number) => !places.some(({ instance }) => instance === number));
  const where = places.map(({ instance, host, from }) => `#${instance} ${from ? `from ${from} to` : 'on'} ${host}`);
  const victims = evicts.map((victim) => `${workloadLabel(victim)} #${victim.instance}`);
  if (evictsOthers) victims.push(`${formatCount(evictsOthers, 'instance')} of other tenants`);
  const isAsked = request !== undefined && request !== type && (fields.length > 0 || type === 'refused');
  return [
    formatList([...where, ...unplaced.map((number) => `#${number}`)]),
    type === 'booked' && request === undefined && places.length > 0 && 'booked again, in place of the room it lost',
    cause && CAUSES[cause.type](cause),
    victims.length > 0 && `evicts ${formatList(victims)}`,
    type === 'started' && request === undefined && 'assumed, as no report came',
    event.progress && describeProgress(event.progress),
    event.reason?.message ?? (event.message && `its agent said ${quoteAgentWords(event.message)}`),
    [isAsked && request, fields.join(', ')].filter(Boolean).join(': '),
  ]
    .filter(Boolean)
    .join('; ');
}

function workloadLabel({ workload, tenant }: Pick<Cause, 'workload' | 'tenant'>): string {
  return tenant === undefined ? String(workload) : `${tenant}/${workload}`;
}
