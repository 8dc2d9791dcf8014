import { applied, type CommandOf, didYouMean, formatList, type ResultBody, refused } from '@berth/api';
import type { Steps } from '@berth/base';
import { checkMetadataPatch, type Fleet, readMetadata } from '@berth/state';
import { checkExistence } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { checkMergedSize, mergePatch } from './merge-patch.ts';

export function* setAggregate(command: CommandOf<'aggregate.set'>, transaction: Transaction): Steps<ResultBody> {
  const { fleet } = transaction;
  const { aggregate, providers, addProviders = [], removeProviders = [] } = command;
  const current = fleet.aggregates.get(aggregate);
  const unmet = checkExistence(command, Boolean(current?.entity), `the aggregate ${aggregate}`);
  if (unmet) return unmet;
  const stored = current?.entity?.metadata ?? {};
  const { patch, warnings } = checkMetadataPatch(command.metadata ?? {}, stored);
  const metadata = mergePatch(stored, patch);
  const before = new Set<string>();
  for (const { name } of current?.members ?? []) {
    before.add(name);
    yield;
  }
  const nonMembers = [...new Set(removeProviders)].filter((name) => !before.has(name));
  const after = new Set(providers ?? [...before, ...addProviders]);
  for (const name of removeProviders) after.delete(name);
  const { zone } = readMetadata(metadata);
  const refusal = checkMergedSize('the metadata', metadata) ?? (yield* checkSingleZone(aggregate, zone, after, fleet));
  if (refusal) return refusal;

  const [joining, unreported]: [string[], string[]] = [[], []];
  for (const name of after) {
    yield;
    if (before.has(name)) continue;
    joining.push(name);
    if (!fleet.provider(name)?.root) unreported.push(name);
  }
  const capabilities = [...new Set(command.capabilities ?? current?.entity?.capabilities)].sort();
  transaction.putIfChanged({ type: 'aggregate', aggregate, metadata, capabilities, owner: current?.entity?.owner });
  for (const provider of joining) yield transaction.put({ type: 'membership', aggregate, provider });
  for (const provider of before)
    if (!after.has(provider)) yield transaction.remove({ type: 'membership', aggregate, provider });
  return applied([
    ...warnings,
    ...(nonMembers.length > 0 ? [describeNonMembers(nonMembers, aggregate, before)] : []),
    ...(unreported.length > 0 ? [`no inventory has been reported yet for ${formatList(unreported)}`] : []),
  ]);
}

function describeNonMembers(names: readonly string[], aggregate: string, members: ReadonlySet<string>): string {
  if (names.length > 1) return `${formatList(names)} are not members of ${aggregate}, so they were not removed`;
  return `${names[0]} is not a member of ${aggregate}, so it was not removed${didYouMean(names[0] as string, members)}`;
}

export function* deleteAggregate(
  { aggregate }: CommandOf<'aggregate.delete'>,
  transaction: Transaction,
): Steps<ResultBody> {
  const { aggregates } = transaction.fleet;
  const { entity, members = [] } = aggregates.get(aggregate) ?? {};
  if (!entity)
    return applied([`nothing changed: no aggregate is named ${aggregate}${didYouMean(aggregate, aggregates.keys())}`]);
  for (const { name } of [...members]) yield transaction.remove({ type: 'membership', aggregate, provider: name });
  transaction.remove(entity);
  return applied();
}

function* checkSingleZone(
  aggregate: string,
  zone: string | undefined,
  members: Set<string>,
  fleet: Fleet,
): Steps<ResultBody | undefined> {
  if (zone === undefined) return undefined;
  for (const member of members) {
    yield;
    for (const { name, rules } of fleet.provider(member)?.aggregates ?? []) {
      if (name === aggregate || rules.zone === undefined || rules.zone === zone) continue;
      return refused(
        'conflict',
        `${member} is in zone ${rules.zone} through aggregate ${name}, so it can't also be in zone ${zone}`,
      );
    }
  }
  return undefined;
}
