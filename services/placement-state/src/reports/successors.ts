// Works out which providers of a new report stand for the hardware that allocations were made on.
import { canonicalJson, type FormerProvider, flattenTree, type ProviderNode, type ReportOf } from '@berth/api';
import { type Fleet, isGpuClass, mayBeSameModel, modelsIn, reportedCapabilitiesOf } from '@berth/state';

/** As in `0000:3b:00.0` or `0000_3b_00_0`. */
const PCI_ADDRESS = /[\da-f]{4}[:_][\da-f]{2}[:_][\da-f]{2}[._][0-7]/i;
const PCI_BUS_LENGTH = '0000:3b'.length;

/** What a report says of one provider. */
type Hardware = Omit<FormerProvider, 'successors'>;

interface Reported extends Hardware {
  readonly inventory: ProviderNode['inventory'];
}

type Match = (missing: Hardware, node: Reported) => boolean;

/** Call it while the fleet still has the previous report. The result includes providers that are idle. */
export function formerProvidersAfter(report: ReportOf<'provider.inventory'>, fleet: Fleet): FormerProvider[] {
  if (report.formerProviders) return report.formerProviders;
  const previous = fleet.provider(report.provider)?.report;
  if (!previous) return [];
  const [before, after] = [hardwareIn(previous, fleet), hardwareIn(report, fleet)];
  // Such classes may have gone anywhere in the tree, so they count like any other excess from then on.
  const hasLeftSuccessor = (former: FormerProvider): boolean =>
    !former.classes.every(isGpuClass) &&
    former.successors.some((name) => {
      const [was, is] = [before.get(name), after.get(name)];
      return was && is && sharesClass(former, was) && !sharesClass(former, is);
    });
  const earlier = (previous.formerProviders ?? []).filter(
    (former) => !isBack(former, after.get(former.provider)) && !hasLeftSuccessor(former),
  );
  // Idle children are paired too, which keeps the others in their positions.
  const missing = [...before.values()].flatMap((each) => missingPartOf(each, after.get(each.provider)));
  const lost = earlier.filter(({ successors }) => successors.length === 0);
  const paired = pair([...missing, ...lost], before, after);
  const follow = (former: Hardware, name: string): readonly string[] => {
    const successor = missing.find(({ provider }) => provider === name);
    return successor && (!after.has(name) || areGpus(former, successor)) ? (paired.get(successor) ?? []) : [name];
  };
  const isKnown = (name: string, resourceClass: string): boolean =>
    earlier.some(({ provider, classes }) => provider === name && classes.includes(resourceClass));
  return [
    ...earlier.map((former) => ({
      ...former,
      successors: paired.get(former) ?? [...new Set(former.successors.flatMap((name) => follow(former, name)))],
    })),
    ...missing.map((each) => ({
      provider: each.provider,
      classes: each.classes.filter((name) => !isKnown(each.provider, name)),
      capabilities: each.capabilities,
      successors: paired.get(each) ?? [],
    })),
  ].filter((former) => former.classes.length > 0 && !isItsOwnSuccessor(former, after));
}

function hardwareIn(root: ProviderNode, fleet: Fleet): Map<string, Reported> {
  return new Map(
    flattenTree(root).map(({ provider, inventory = {}, capabilities }) => {
      const classes = Object.keys(inventory).filter((name) => inventory[name]?.total);
      const sorted = [...new Set(capabilities ?? reportedCapabilitiesOf(fleet.provider(provider)))].sort();
      return [provider, { provider, inventory, classes, capabilities: sorted }];
    }),
  );
}

/** All of a provider if its name is gone. Otherwise the GPU classes that it has lost, or now has of another model. */
function missingPartOf(before: Hardware, after: Hardware | undefined): Hardware[] {
  if (!after) return [before];
  const kept = isCompatible(before, after) ? after.classes : [];
  const classes = before.classes.filter((name) => isGpuClass(name) && !kept.includes(name));
  return classes.length > 0 ? [{ ...before, classes }] : [];
}

function isBack(former: Hardware, node: Hardware | undefined): boolean {
  return node !== undefined && isCompatible(former, node) && sharesClass(former, node);
}

function isItsOwnSuccessor(former: FormerProvider, after: ReadonlyMap<string, Reported>): boolean {
  const node = after.get(former.provider);
  return node !== undefined && former.successors.join() === node.provider && sharesClass(former, node);
}

/** Tries the rules from the surest to the least sure. */
function pair(
  missing: readonly Hardware[],
  before: ReadonlyMap<string, Reported>,
  after: ReadonlyMap<string, Reported>,
): Map<Hardware, string[]> {
  const paired = new Map<Hardware, string[]>();
  const nodes = [...after.values()];
  const added = nodes.filter((node) => !isCompatible(before.get(node.provider), node));
  const unpaired = new Set(added);
  const apply = (candidates: Iterable<Reported>, limit: number, matches: Match): void => {
    for (const each of missing.filter((hardware) => !paired.has(hardware))) {
      const found = [...candidates].filter((node) => matches(each, node)).slice(0, limit);
      const names = found.map(({ provider }) => provider);
      if (names.length > 0) paired.set(each, names);
      if (limit === 1) for (const node of found) unpaired.delete(node);
    }
  };
  const hasGrown: Match = ({ classes }, { provider, inventory }) =>
    classes.some((name) => (inventory?.[name]?.total ?? 0) > (before.get(provider)?.inventory?.[name]?.total ?? 0));
  const sameModel =
    (matches: Match): Match =>
    (each, node) =>
      matches(each, node) && isCompatible(each, node);
  const all = Number.POSITIVE_INFINITY;

  apply(nodes, 1, sameModel(isRepartitionedCard));
  apply(unpaired, 1, (each, node) => sharesClass(each, node) && hasEqualCapabilities(each, node));
  apply(unpaired, 1, sameModel(sharesClass));
  apply(unpaired, 1, (each, node) => modelsIn(each.capabilities).length > 0 && hasEqualCapabilities(each, node));
  // Only the name of its model was corrected.
  apply(unpaired, 1, (each, node) => each.provider === node.provider && sharesClass(each, node));
  apply(nodes, 1, sameModel(hasGrown));
  apply(added, all, sameModel(isOnSamePciBus));
  const hasNewGpuClass = ({ provider, classes }: Hardware): boolean =>
    classes.some((name) => isGpuClass(name) && before.get(provider)?.classes.includes(name) === false);
  apply(new Set([...unpaired, ...nodes.filter(hasNewGpuClass)]), all, sameModel(areGpus));
  return paired;
}

function isCompatible(one: Hardware | undefined, other: Hardware): boolean {
  return one !== undefined && mayBeSameModel(one.capabilities, other.capabilities);
}

function sharesClass(one: Hardware, other: Hardware): boolean {
  return one.classes.some((name) => other.classes.includes(name));
}

function hasEqualCapabilities(one: Hardware, other: Hardware): boolean {
  return canonicalJson(one.capabilities) === canonicalJson(other.capabilities);
}

function areGpus(one: Hardware, other: Hardware): boolean {
  return [one, other].every(({ classes }) => classes.some(isGpuClass));
}

/** A card comes before its MIG devices, which have its address too. */
function isRepartitionedCard(gpu: Hardware, node: Hardware): boolean {
  const address = pciAddressOf(gpu);
  return (
    address !== undefined && address === pciAddressOf(node) && gpu.classes.some(isGpuClass) && !sharesClass(gpu, node)
  );
}

/** Placement has each virtual function of a card, at an address of its own. */
function isOnSamePciBus(one: Hardware, other: Hardware): boolean {
  const [bus, otherBus] = [one, other].map((each) => pciAddressOf(each)?.slice(0, PCI_BUS_LENGTH));
  return bus !== undefined && bus === otherBus;
}

function pciAddressOf({ provider }: Hardware): string | undefined {
  return PCI_ADDRESS.exec(provider)?.[0].toLowerCase().replace(/[._]/g, ':');
}
