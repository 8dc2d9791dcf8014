// Recreates a Placement in a cell, for a site whose Nova goes on to use Berth's Placement API.
import {
  type Declaration,
  type ExternalProviderChange,
  type ExternalWorkloadChange,
  externalCommands,
} from '@berth/api';
import { type Fleet, planExternalChange, reasonForProblem, StateStore } from '@berth/state';
import { NOBODY, ownerFields } from '../model/consumers.ts';
import { type Inventories, recordsOf } from '../model/inventories.ts';
import { STANDARD_CLASSES, STANDARD_TRAITS } from '../model/standard-names.ts';
import { declarationOf, OPENSTACK, traitFields } from '../model/traits.ts';
import { ImportOutput, type ImportResult, validationError } from './import-output.ts';
import { PlacementClient, type PlacementOptions } from './placement-client.ts';
import { buildTrees, describeTree, flattenTree, type ProviderTree } from './provider-tree.ts';
import { type Consumer, describeProvider, type PlacementSnapshot, readSnapshot } from './snapshot.ts';
import { allocatedOn, tenantOf, usableTraits } from './usable-parts.ts';

const COMMAND = { type: 'external.apply', managedBy: OPENSTACK } as const;

/** Only reads from Placement. Rejects with a PlacementError if the read can't be completed. */
export async function importPlacement(options: PlacementOptions): Promise<ImportResult> {
  const snapshot = await readSnapshot(new PlacementClient(options));
  const output = new ImportOutput();
  const { fleet: emptyFleet } = new StateStore();
  const trees = buildTrees(snapshot.providers, output)
    .map((root) => changesOfTree(root, emptyFleet, output))
    // With the pools first, a consumer is in the same message as its host.
    .sort((left, right) => Number(right[0]?.shared ?? false) - Number(left[0]?.shared ?? false));
  const names = new Map(trees.flat().map(({ uuid, provider }) => [uuid, provider]));
  const workloads = snapshot.consumers.flatMap((consumer) => changeOfConsumer(consumer, names, output));
  const declare = declarationsOf(snapshot, output);
  for (const command of externalCommands(OPENSTACK, { declare, trees, workloads }))
    output.add(command, `the message that has ${command.providers?.at(-1)?.provider}`);
  return { messages: output.messages, notes: [...snapshot.notes, ...output.notes] };
}

/** Returns none if a cell would refuse the tree. */
function changesOfTree(root: ProviderTree, emptyFleet: Fleet, output: ImportOutput): ExternalProviderChange[] {
  const members = flattenTree(root);
  const names = new Map<string | null, string>(members.map(({ uuid, berthName }) => [uuid, berthName]));
  const providers = members.map((member): ExternalProviderChange => {
    const traits = usableTraits(member.traits, ` of ${describeProvider(member)}`, output);
    const { capabilities, shared, disabled } = traitFields(new Set(traits), members.length);
    return {
      provider: member.berthName,
      uuid: member.uuid,
      ifGeneration: null,
      addToGeneration: member.generation,
      ...(member !== root && { parent: names.get(member.parent_provider_uuid) }),
      inventory: recordsOf(storableInventories(member, output)),
      capabilities,
      ...(shared && { shared }),
      ...(disabled && { disabled }),
      addAggregates: [...member.aggregates],
    };
  });
  const plan = planExternalChange({ ...COMMAND, providers }, emptyFleet);
  const problem =
    'kind' in plan
      ? reasonForProblem(plan).message
      : providers.map((change) => validationError({ ...COMMAND, providers: [change] })).find(Boolean);
  if (problem === undefined) return providers;
  output.note(`${describeTree(root)} is left out: ${problem}`);
  return [];
}

/** Placement takes a negative ratio, or more reserved than the total, as long as the capacity rounds to 0. */
function storableInventories(provider: ProviderTree, output: ImportOutput): Inventories {
  const entries = Object.entries(provider.inventories).map(([name, inventory]) => {
    const { total, reserved, allocation_ratio } = inventory;
    if (reserved <= total && allocation_ratio >= 0) return [name, inventory];
    output.note(`${describeProvider(provider)} has less than no ${name}, so all of it is reserved`);
    return [name, { ...inventory, reserved: total, allocation_ratio: Math.max(0, allocation_ratio) }];
  });
  return Object.fromEntries(entries);
}

function changeOfConsumer(
  consumer: Consumer,
  names: ReadonlyMap<string, string>,
  output: ImportOutput,
): ExternalWorkloadChange[] {
  const { uuid, generation, user, type } = consumer;
  const allocated = allocatedOn(consumer, names, output);
  if (allocated.length === 0) return [];
  const change = {
    workload: uuid,
    ifGeneration: null,
    addToGeneration: generation,
    ...ownerFields({ project: tenantOf(consumer, output) ?? NOBODY, user, type }),
    allocations: Object.fromEntries(allocated.map(({ provider, resources }) => [provider, resources])),
  };
  return output.accepts({ ...COMMAND, workloads: [change] }, `consumer ${uuid}`) ? [change] : [];
}

/** Those in use are declared too, so that they outlast their use, as in Placement. */
function declarationsOf({ classes, traits }: PlacementSnapshot, output: ImportOutput): Declaration[] {
  const newClasses = classes.filter((name) => !STANDARD_CLASSES.has(name));
  const newTraits = traits.filter((trait) => !STANDARD_TRAITS.has(trait));
  return [
    ...newClasses
      .map((name): Declaration => ({ kind: 'class', name }))
      .filter((each) => output.accepts({ ...COMMAND, declare: [each] }, `the class ${each.name}`)),
    ...usableTraits(newTraits, '', output).map(declarationOf),
  ];
}
