// What a Placement can store of a snapshot. Berth's own providers may have more, such as the class `GPU`.
import { allocationEntries, allocationsFrom } from '@berth/state';
import type { ImportOutput } from '../import/import-output.ts';
import { WITH_TYPES } from '../import/placement-client.ts';
import { type Consumer, describeProvider, type PlacementSnapshot, type ResourceProvider } from '../import/snapshot.ts';
import { MAX_INT, type PlacementInventory } from '../model/inventories.ts';
import { customName, providerName } from '../protocol/validation.ts';

export function isCustom(name: string): boolean {
  return customName.safeParse(name).success;
}

/** `target` has the standard names that the Placement knows, and `version` is its microversion. */
export function acceptableParts(
  source: PlacementSnapshot,
  target: PlacementSnapshot,
  version: number,
  output: ImportOutput,
): PlacementSnapshot {
  const known = { classes: new Set(target.classes), traits: new Set(target.traits) };
  const providers = source.providers.map((provider) => acceptableProvider(provider, known, output));
  const inventories = new Map(providers.map((provider) => [provider.uuid, provider.inventories]));
  const keepsTypes = version >= WITH_TYPES;
  if (!keepsTypes && source.consumers.some(({ type }) => type !== undefined))
    output.note(`the consumers' types are left out: they need microversion 1.${WITH_TYPES}`);
  const consumers = source.consumers.flatMap((consumer): Consumer[] => {
    const entries = allocationEntries(consumer.allocations).filter(([uuid, name, amount]) => {
      const isKept = Object.hasOwn(inventories.get(uuid) ?? {}, name);
      if (!isKept) output.note(`consumer ${consumer.uuid} loses its ${amount} ${name} on ${uuid}, which has none`);
      return isKept;
    });
    const type = keepsTypes ? consumer.type : undefined;
    return entries.length > 0 ? [{ ...consumer, type, allocations: allocationsFrom(entries) }] : [];
  });
  return { ...source, providers, consumers };
}

function acceptableProvider(
  provider: ResourceProvider,
  known: Readonly<Record<'classes' | 'traits', ReadonlySet<string>>>,
  output: ImportOutput,
): ResourceProvider {
  const keeps = (name: string, problem: string | false): boolean => {
    if (problem) output.note(`${describeProvider(provider)} loses its ${name}: ${problem}`);
    return !problem;
  };
  const ifUnknown = (name: string, names: ReadonlySet<string>): string | false =>
    !isCustom(name) && !names.has(name) && 'the target knows no such standard name';
  const inventories = Object.entries(provider.inventories).filter(([name, inventory]) =>
    keeps(name, ifUnknown(name, known.classes) || ifOutOfRange(inventory)),
  );
  const keepsName = keeps('name', !providerName.safeParse(provider.name).success && 'it is too long');
  return {
    ...provider,
    name: keepsName ? provider.name : provider.uuid,
    inventories: Object.fromEntries(inventories),
    traits: provider.traits.filter((trait) => keeps(trait, ifUnknown(trait, known.traits))),
  };
}

function ifOutOfRange({ total, min_unit, max_unit, step_size }: PlacementInventory): string | false {
  const isOutside = [total, min_unit, max_unit, step_size].some((amount) => amount < 1 || amount > MAX_INT);
  return isOutside && `a total and its units must be from 1 to ${MAX_INT}`;
}
