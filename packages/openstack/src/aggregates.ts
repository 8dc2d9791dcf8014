import { aggregateCommands } from '@berth/contracts';
import type { Imported } from './providers.ts';
import type { Transcript } from './transcript.ts';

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
    for (const command of aggregateCommands({ aggregate, providers: names }))
      transcript.add(command, `aggregate ${aggregate}`);
  }
}
