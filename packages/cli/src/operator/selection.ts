// How the commands that take hosts out of service are told which.
import { domainPathsOf, formatList, isName, type ProviderDocument, quote } from '@berth/api';
import type { Berth } from '@berth/client/library';
import { printError } from '../output/terminal.ts';
import { parseName, repeated } from './arguments.ts';
import { BadInput, type OperatorCommand } from './command.ts';

export interface SelectionOptions {
  readonly rack?: string[];
  readonly zone?: string[];
  readonly aggregate?: string[];
}

export function addSelection(command: OperatorCommand, names: string): OperatorCommand {
  return command
    .argument('[provider...]', `${names}; or select hosts with the next three flags`)
    .option(
      '--rack <name>',
      'the hosts of this rack; add --zone, or write a/r1, if racks share a name',
      repeated(parseName),
    )
    .option('--zone <name>', 'the hosts of this zone', repeated(parseName))
    .option('--aggregate <name>', 'the hosts of this aggregate, without its pools', repeated(parseName));
}

/**
 * The hosts that match every flag, where a repeated flag gives alternatives. Returns undefined if providers are named
 * instead. It never returns an empty list.
 */
export async function selectHosts(
  berth: Berth,
  names: readonly string[],
  options: SelectionOptions,
): Promise<ProviderDocument[] | undefined> {
  const { rack, zone, aggregate } = options;
  const hasFlags = Boolean(rack ?? zone ?? aggregate);
  if (hasFlags && names.length > 0) throw new BadInput('Give either names, or --rack, --zone and --aggregate.');
  if (!hasFlags && names.length === 0) throw new BadInput('Name the hosts, or give --rack, --zone or --aggregate.');
  const invalid = names.find((name) => !isName(name));
  if (invalid !== undefined) throw new BadInput(`${quote(invalid)} is not the name of a provider.`);
  if (!hasFlags) return undefined;

  const only = (values: string[] | undefined): string | undefined => (values?.length === 1 ? values[0] : undefined);
  const filters = {
    zone: only(zone),
    aggregate: only(aggregate),
    rack: only(rack)?.includes('/') ? undefined : only(rack),
  };
  let found: ProviderDocument[] = [];
  for await (const each of berth.providers(filters)) found.push(each);
  const levels = rack ? (await berth.policy()).policy.topologyLevels : [];
  const rackOf = ({ topology }: ProviderDocument): string | undefined =>
    domainPathsOf(new Map(Object.entries(topology)), levels).get('rack');
  const valuesOf = {
    zone: ({ topology }: ProviderDocument) => [topology.zone],
    aggregate: ({ aggregates }: ProviderDocument) => aggregates,
    rack: (each: ProviderDocument) => [each.topology.rack, rackOf(each), `/${rackOf(each)}`],
  };
  const flags = (['zone', 'aggregate', 'rack'] as const).flatMap((flag) => (options[flag] ? flag : []));
  const has = (each: ProviderDocument, flag: keyof SelectionOptions, value: string): boolean =>
    valuesOf[flag](each).includes(value);
  found = found.filter((each) => flags.every((flag) => options[flag]?.some((value) => has(each, flag, value))));
  const hosts = found.filter(({ shared }) => !shared);

  for (const flag of flags) {
    for (const value of options[flag] ?? []) {
      const matching = hosts.filter((each) => has(each, flag, value));
      const others = flags
        .filter((other) => other !== flag)
        .map((other) => ` and --${other} ${options[other]?.join(' or ')}`);
      if (matching.length === 0)
        throw new BadInput(`No host matches --${flag} ${value}${others.join('')}. "berth providers" lists the hosts.`);
      const paths =
        flag === 'rack'
          ? [...new Set(matching.map(rackOf))].map((path) => (path === value ? `/${path}` : `${path}`))
          : [];
      if (paths.length > 1)
        throw new BadInput(
          `Several racks are named ${value}. Add --zone, or give --rack ${formatList(paths.sort(), 'or')}.`,
        );
    }
  }
  const pools = found.filter(({ shared }) => shared).map(({ provider }) => provider);
  if (pools.length > 0) printError(`Pools are changed only by name, so this leaves out ${formatList(pools)}.`);
  return hosts;
}
