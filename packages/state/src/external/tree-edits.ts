import {
  type ExternalProviderChange,
  flattenTree,
  type Inventory,
  jsonBytes,
  LIMITS,
  type ProviderNode,
} from '@berth/api';
import { groupBy } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { ProviderEntity } from '../formats/entities.ts';
import { hasReporter } from '../formats/owners.ts';
import type { ExternalProblem } from './problem.ts';

interface EditedNode {
  readonly provider: string;
  parent?: string;
  inventory?: Inventory;
  shared?: boolean;
}

/** The ledger stores a tree as one record. This changes copies of trees one provider at a time. */
export class TreeEdits {
  /** The records of the trees that are being changed. */
  readonly before = new Set<ProviderEntity>();
  readonly #nodes = new Map<string, EditedNode>();
  readonly #fleet: Fleet;
  readonly #managedBy: string;

  constructor(fleet: Fleet, managedBy: string) {
    this.#fleet = fleet;
    this.#managedBy = managedBy;
  }

  /** A provider that is deleted does not exist. */
  exists(provider: string): boolean {
    const report = this.#fleet.provider(provider)?.root?.report;
    return this.#nodes.has(provider) || (report !== undefined && !this.before.has(report));
  }

  edit(change: ExternalProviderChange): ExternalProblem | undefined {
    const { provider, ifGeneration, parent, inventory, shared, rename, delete: isDeleted } = change;
    const isNew = ifGeneration === null;
    if (!isNew && [parent, inventory, shared, rename, isDeleted].every((field) => field === undefined))
      return undefined;
    const problem = this.#open(provider) ?? (parent ? this.#open(parent) : undefined);
    if (problem) return problem;
    if (isNew) this.#nodes.set(provider, { provider });
    const node = this.#nodes.get(provider);
    if (!node) return { kind: 'unknown-provider', provider };
    if (isDeleted) return this.#delete(provider);
    if (parent && !this.#nodes.has(parent)) return { kind: 'unknown-parent', provider };
    for (let above = parent; above; above = this.#nodes.get(above)?.parent)
      if (above === provider) return { kind: 'loop', provider };
    if (parent !== undefined) node.parent = parent ?? undefined;
    node.inventory = inventory ?? node.inventory;
    node.shared = shared ?? node.shared;
    return undefined;
  }

  /** The records that replace `before`. */
  finish(): ProviderEntity[] | ExternalProblem {
    const byParent = groupBy([...this.#nodes.values()], ({ parent }) => parent);
    const reports: ProviderEntity[] = [];
    for (const root of byParent.get(undefined) ?? []) {
      let isTooDeep = false;
      const build = ({ provider, inventory }: EditedNode, level: number): ProviderNode => {
        isTooDeep ||= level > LIMITS.externalTreeLevels;
        const children = isTooDeep ? undefined : byParent.get(provider)?.map((child) => build(child, level + 1));
        return { provider, inventory, children };
      };
      const tree = build(root, 1);
      if (isTooDeep || flattenTree(tree).length > LIMITS.externalTreeProviders || jsonBytes(tree) > LIMITS.messageBytes)
        return { kind: 'tree-too-large', provider: root.provider };
      const { owner, declared, ...kept } = this.#fleet.provider(root.provider)?.report ?? {};
      const shared = (root.shared && !tree.children) || undefined;
      reports.push({ type: 'provider', ...kept, ...tree, shared, managedBy: this.#managedBy });
    }
    return reports;
  }

  /** Copies the provider's tree, unless a reporter's next report would undo a change of it. */
  #open(provider: string): ExternalProblem | undefined {
    const report = this.#fleet.provider(provider)?.root?.report;
    if (!report || this.before.has(report)) return undefined;
    const isOthers = hasReporter(report) || report.baremetal || report.retired || report.formerProviders;
    if (isOthers && report.managedBy !== this.#managedBy) return { kind: 'has-reporter', provider };
    const copy = ({ provider, inventory, children = [] }: ProviderNode, parent?: string): void => {
      this.#nodes.set(provider, { provider, parent, inventory, shared: parent ? undefined : report.shared });
      for (const child of children) copy(child, provider);
    };
    copy(report);
    this.before.add(report);
    return undefined;
  }

  #delete(provider: string): ExternalProblem | undefined {
    for (const { parent } of this.#nodes.values()) if (parent === provider) return { kind: 'has-children', provider };
    const { used, occupants = 0 } = this.#fleet.provider(provider) ?? {};
    if (used?.size || occupants > 0) return { kind: 'in-use', provider };
    this.#nodes.delete(provider);
    return undefined;
  }
}
