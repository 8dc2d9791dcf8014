import { type Allocations, type Definition, isName, LIMITS, listed, type Resources } from '@berth/contracts';
import type { Imported } from './providers.ts';
import type { Consumer } from './snapshot.ts';
import type { Transcript } from './transcript.ts';

/** What a consumer holds of one provider. */
interface Holding {
  readonly provider: Imported;
  readonly resources: Resources;
}

export function importConsumer(
  consumer: Consumer,
  providers: ReadonlyMap<string, Imported>,
  transcript: Transcript,
): void {
  const subject = `consumer ${consumer.uuid}`;
  const holdings = holdingsOf(consumer, providers, transcript);
  const hosts = [...new Set(holdings.flatMap(({ provider }) => provider.host ?? []))].sort();
  if (hosts.length === 0) {
    transcript.note(`${subject} is left out: ${whyHostless(consumer, holdings)}`);
    return;
  }
  // Leaving it out would offer what it holds to others.
  if (hosts.length > 1) transcript.note(`${subject} spans ${listed(hosts)}, and gets one instance on each`);
  const tenant = isName(consumer.project_id) ? consumer.project_id : undefined;
  if (tenant === undefined)
    transcript.note(`${subject} gets no tenant: its project's id is not a valid name`);
  const placements = hosts.map((host, instance) => {
    const held = holdings.filter(({ provider }) => (provider.host ?? hosts[0]) === host);
    return { instance, host, allocations: allocationsOf(held) };
  });
  const definition = { ...(tenant && { tenant }), ...(hosts.length === 1 && describe(holdings)) };
  transcript.add({ type: 'workload.adopt', workload: consumer.uuid, ...definition, placements }, subject);
}

function holdingsOf(
  consumer: Consumer,
  providers: ReadonlyMap<string, Imported>,
  transcript: Transcript,
): Holding[] {
  return Object.entries(consumer.allocations)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([uuid, { resources }]) => {
      const provider = providers.get(uuid);
      // Whoever holds anything of a bare-metal node holds all of it.
      if (provider)
        return { provider, resources: provider.onlyClass ? { [provider.onlyClass]: 1 } : resources };
      transcript.note(
        `consumer ${consumer.uuid} loses its ${inWords(resources)} on ${uuid}, which is left out`,
      );
      return [];
    });
}

function whyHostless({ allocations }: Consumer, holdings: readonly Holding[]): string {
  if (Object.keys(allocations).length === 0) return 'it was deleted during the read';
  if (holdings.length === 0) return 'none of its providers came over';
  const held = holdings.map(({ provider, resources }) => `${inWords(resources)} on ${provider.name}`);
  return `it is on no host, so its ${held.join(' and ')} will look free`;
}

function inWords(resources: Resources): string {
  return Object.entries(resources)
    .map(([resourceClass, amount]) => `${amount} ${resourceClass}`)
    .join(', ');
}

function allocationsOf(holdings: readonly Holding[]): Allocations {
  return Object.fromEntries(holdings.map(({ provider, resources }) => [provider.name, resources]));
}

/** A request that these holdings would satisfy. A class that is drawn from several providers needs a part for each. */
function describe(holdings: readonly Holding[]): Pick<Definition, 'resources' | 'parts' | 'isolate'> {
  const amounts = holdings.map(({ resources }) => Object.entries(resources));
  const isSplit = ([resourceClass]: [string, number]): boolean =>
    holdings.filter(({ resources }) => resourceClass in resources).length > 1;
  const resources = Object.fromEntries(amounts.flat().filter((amount) => !isSplit(amount)));
  const parts = amounts
    .map((held) => held.filter(isSplit))
    .filter((split) => split.length > 0)
    .map((split) => ({ resources: Object.fromEntries(split) }));
  if (parts.length > LIMITS.parts) return {};
  return parts.length > 0 ? { resources, parts, isolate: true } : { resources };
}
