import type { Imported } from './providers.ts';
import type { Transcript } from './transcript.ts';

/** This many of the longest names fit in one message. */
const MEMBERS_PER_MESSAGE = 500;

export function importAggregates(providers: Iterable<Imported>, transcript: Transcript): void {
  const members = new Map<string, string[]>();
  for (const { name, aggregates } of providers) {
    for (const aggregate of aggregates) {
      const names = members.get(aggregate) ?? [];
      names.push(name);
      members.set(aggregate, names);
    }
  }
  for (const [aggregate, names] of [...members].sort(([left], [right]) => (left < right ? -1 : 1))) {
    for (let start = 0; start < names.length; start += MEMBERS_PER_MESSAGE) {
      const some = names.slice(start, start + MEMBERS_PER_MESSAGE);
      const change = start === 0 ? { providers: some } : { addProviders: some };
      transcript.add({ type: 'aggregate.set', aggregate, ...change }, `aggregate ${aggregate}`);
    }
  }
}
