import { canonicalJson, flattenTree, type ProviderNode } from '@berth/api';
import { type Fleet, type Provider, type ProviderEntity, providerNamesIn } from '@berth/state';

/** As in `0000:3b:00.0` or `0000_3b_00_0`. It captures the domain and the bus. */
const PCI_ADDRESS = /([\da-f]{4})[:_]([\da-f]{2})[:_][\da-f]{2}[._][0-7]/i;

/** What is known of a child that is no longer reported. */
interface Missing {
  readonly name: string;
  readonly classes: readonly string[];
  readonly capabilities: readonly string[];
}

/**
 * Pairs each retired child with the new child that is most likely the same hardware: in the order of the reports, and
 * first among those with equal capabilities. Call it while the fleet still has the previous report.
 */
export function successorsOf(
  retired: readonly string[],
  report: ProviderNode,
  source: string,
  fleet: Fleet,
): ProviderEntity['successors'] {
  if (retired.length === 0) return undefined;
  const previous = fleet.provider(report.provider)?.report;
  const earlier = new Map(previous?.successors);
  const nodes = flattenTree(report);
  const reported = new Set(nodes.map(({ provider }) => provider));
  const known = new Set(previous && flattenTree(previous).map(({ provider }) => provider));
  const added = new Set(nodes.filter(({ provider }) => !known.has(provider)));
  // Idle children are paired too, which keeps the others in their positions.
  const missing = providerNamesIn(previous)
    .filter((name) => !reported.has(name) && !earlier.has(name))
    .map((name): Missing => {
      const { supplies, used, capabilitiesBySource } = fleet.provider(name) as Provider;
      const capabilities = capabilitiesBySource.get(source) ?? [];
      return { name, classes: [...supplies.keys(), ...used.keys()], capabilities };
    });
  const paired = new Map<string, string>();
  for (const isAlike of [isSameKind, sharesClass]) {
    for (const child of missing) {
      const successor = paired.has(child.name) ? undefined : [...added].find((node) => isAlike(child, node));
      if (!successor) continue;
      paired.set(child.name, successor.provider);
      added.delete(successor);
    }
  }
  for (const child of missing.filter(({ name }) => !paired.has(name))) {
    const card = [...added].find(({ provider }) => isOnSamePciBus(child.name, provider));
    if (card) paired.set(child.name, card.provider);
  }
  const pairs = retired.flatMap((name): Array<[string, string]> => {
    const latest = earlier.get(name) ?? name;
    const successor = reported.has(latest) ? latest : paired.get(latest);
    return successor === undefined ? [] : [[name, successor]];
  });
  return pairs.length > 0 ? pairs : undefined;
}

/** Placement has a card, or each of its virtual functions, under other classes than the reporter has. */
function isOnSamePciBus(one: string, other: string): boolean {
  const [bus, otherBus] = [one, other].map((name) => PCI_ADDRESS.exec(name)?.slice(1).join().toLowerCase());
  return bus !== undefined && bus === otherBus;
}

function sharesClass({ classes }: Missing, { inventory = {} }: ProviderNode): boolean {
  return classes.some((resourceClass) => resourceClass in inventory);
}

function isSameKind(child: Missing, node: ProviderNode): boolean {
  const capabilities = [...new Set(node.capabilities)].sort();
  return sharesClass(child, node) && canonicalJson(child.capabilities) === canonicalJson(capabilities);
}
