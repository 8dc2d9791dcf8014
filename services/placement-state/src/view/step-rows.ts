import { getOrInsert, type Steps } from '@berth/base';
import {
  type ConditionEntity,
  type Consumer,
  type Fleet,
  moveBudgetsOf,
  type PolicyEntity,
  type ProviderEntity,
  providerNamesIn,
  type WorkloadEntity,
} from '@berth/state';
import { encodeWorkloadRow, numberOf, POLICY_ROW } from '@berth/state/view';
import type { ViewRow } from '@berth/transport';
import { type EncodedChange, forEachInSteps } from './encoded-change.ts';
import {
  addProvidersOf,
  drainsAffectedBy,
  drainsWithMembersOf,
  hostsAffectedByPolicy,
  type ProviderRows,
} from './provider-rows.ts';
import { addListedWorkload, consumersOf, instanceRow, ownRowOf } from './workload-rows.ts';

/** What a step has changed in one workload's own row. */
interface WorkloadChange {
  /** The change of its entity. */
  entity?: EncodedChange;
  /** The ledger value of its instance or wait number 0. */
  first?: string;
  /** The other numbers that were added. */
  readonly added: number[];
}

/** The rows that one step changes. The state must be as the step left it. */
export function* rowsOfStep(
  changes: readonly EncodedChange[],
  sequence: number,
  fleet: Fleet,
  providerRows: ProviderRows,
): Steps<ViewRow[]> {
  const step = new StepRows(fleet, providerRows);
  // An instance and its wait take turns in one row, so the one that ends must not be written last.
  const ordered = changes.filter(({ after }) => !after).concat(changes.filter(({ after }) => after));
  yield* forEachInSteps(ordered, (change) => step.add(change));
  return yield* step.finish(sequence);
}

/** Notes what each change affects, so that a row that many changes share is rendered once. */
class StepRows {
  readonly #fleet: Fleet;
  readonly #providerRows: ProviderRows;
  readonly #rows: ViewRow[] = [];
  readonly #workloads = new Map<string, WorkloadChange>();
  /** Only while there are drains. */
  readonly #withChangedInstances = new Set<string>();
  /** The providers of which each kind of row has changed. */
  readonly #usage = new Set<string>();
  readonly #entities = new Set<string>();
  readonly #memberships = new Set<string>();
  /** Those that have joined or left a tree, and those that have gone down or come back. */
  readonly #whole = new Set<string>();
  readonly #downOrUp = new Set<string>();

  constructor(fleet: Fleet, providerRows: ProviderRows) {
    this.#fleet = fleet;
    this.#providerRows = providerRows;
  }

  add(change: EncodedChange): void {
    const { before, after, value } = change;
    const entity = after ?? before;
    switch (entity?.type) {
      case 'workload':
        this.#changeOf(entity.workload).entity = change;
        break;
      case 'instance':
      case 'wait':
        this.#addConsumer(entity, before as Consumer | undefined, after as Consumer | undefined, value);
        break;
      case 'load':
        this.#rows.push(this.#providerRows.load(entity.provider, value));
        break;
      case 'provider':
        this.#addReport(entity.provider, before as ProviderEntity | undefined, after as ProviderEntity | undefined);
        break;
      case 'condition':
        this.#addCondition(
          entity.provider,
          before as ConditionEntity | undefined,
          after as ConditionEntity | undefined,
        );
        break;
      case 'capabilities':
        this.#entities.add(entity.provider);
        break;
      case 'membership':
        this.#memberships.add(entity.provider);
        break;
      case 'aggregate':
        this.#rows.push({ table: 'aggregates', key: entity.aggregate, value });
        break;
      case 'policy':
        this.#rows.push({ table: 'policy', key: POLICY_ROW, value });
        for (const host of hostsAffectedByPolicy((before as PolicyEntity | undefined)?.policy, this.#fleet))
          this.#usage.add(host);
        break;
      default:
        entity?.type satisfies
          | 'identity'
          | 'declaration'
          | 'window'
          | 'receipts'
          | 'tenant'
          | 'share'
          | 'rebalance'
          | 'step'
          | undefined;
    }
  }

  *finish(sequence: number): Steps<ViewRow[]> {
    const [rows, providers] = [this.#rows, this.#providerRows];
    this.#workloads.forEach((change, name) => void this.#finishWorkload(name, change));
    if (this.#downOrUp.size > 0)
      for (const name of drainsAffectedBy(this.#downOrUp, this.#fleet)) this.#usage.add(name);
    if (this.#fleet.drains.size > 0) this.#addBudgetedDrains();
    for (const name of this.#whole) rows.push(...providers.all(name, sequence));
    yield* forEachInSteps(this.#usage, (name) => {
      if (!this.#whole.has(name)) rows.push(providers.usage(name, sequence));
    });
    for (const name of this.#entities) if (!this.#whole.has(name)) rows.push(providers.entities(name));
    yield* forEachInSteps(this.#memberships, (name) => rows.push(providers.memberships(name)));
    return rows;
  }

  #addBudgetedDrains(): void {
    const fleet = this.#fleet;
    for (const name of this.#downOrUp)
      for (const { workload } of fleet.provider(name)?.instances ?? []) this.#withChangedInstances.add(workload);
    const changed = [...this.#workloads.keys(), ...this.#withChangedInstances].flatMap((name) => {
      const former = this.#workloads.get(name)?.entity?.before as WorkloadEntity | undefined;
      return moveBudgetsOf(name, fleet.definitionOf(name) ?? former?.definition, fleet);
    });
    for (const budget of new Map(changed.map((each) => [each.key, each])).values())
      for (const name of drainsWithMembersOf(budget, fleet)) this.#usage.add(name);
  }

  #changeOf(workload: string): WorkloadChange {
    return getOrInsert(this.#workloads, workload, () => ({ entity: undefined, first: undefined, added: [] }));
  }

  #addConsumer(
    either: Consumer,
    before: Consumer | undefined,
    after: Consumer | undefined,
    value: string | null,
  ): void {
    this.#providerRows.onChange(before, after);
    if (before) addProvidersOf(before, this.#usage);
    if (after) addProvidersOf(after, this.#usage);
    if (this.#fleet.drains.size > 0) this.#withChangedInstances.add(either.workload);
    const number = numberOf(either);
    if (number === 0) {
      this.#changeOf(either.workload).first = value ?? undefined;
      return;
    }
    this.#rows.push(instanceRow(either.workload, number, value));
    if (before && after) return;
    const { added } = this.#changeOf(either.workload);
    if (after) added.push(number);
  }

  #addReport(root: string, before: ProviderEntity | undefined, after: ProviderEntity | undefined): void {
    const [former, current] = [new Set(providerNamesIn(before)), new Set(providerNamesIn(after))];
    for (const name of [...former, ...current]) if (former.has(name) !== current.has(name)) this.#whole.add(name);
    this.#entities.add(root);
    // A new revision ends the long polls of the agents that may no longer have the assignments.
    if (before?.machineId !== after?.machineId) this.#usage.add(root);
  }

  #addCondition(name: string, before: ConditionEntity | undefined, after: ConditionEntity | undefined): void {
    const differs = (field: keyof ConditionEntity): boolean => before?.[field] !== after?.[field];
    this.#entities.add(name);
    if (differs('cleaning') || differs('stopping') || differs('drain') || differs('agentMachineId'))
      this.#usage.add(name);
    if (differs('down')) this.#downOrUp.add(name);
  }

  #finishWorkload(name: string, { entity, first, added }: WorkloadChange): void {
    // The changes tell all about a workload that begins or ends, which most do.
    if (entity && !(entity.before && entity.after)) {
      addListedWorkload(name, entity.value && encodeWorkloadRow(entity.value, first, added), this.#rows);
      return;
    }
    const encoded = this.#fleet.encodedWorkload(name);
    // One that was released and created again may have passed a rebuild by, so it is listed again.
    if (encoded && entity) addListedWorkload(name, ownRowOf(encoded), this.#rows);
    else if (encoded) this.#rows.push({ table: 'workloads', key: name, value: ownRowOf(encoded) });
    const workload = entity && this.#fleet.workload(name);
    if (!workload) return;
    // A drain says which of its instances are not movable.
    const providers = new Set<string>();
    for (const consumer of consumersOf(workload)) addProvidersOf(consumer, providers);
    for (const each of providers) if (this.#fleet.provider(each)?.condition.drain) this.#usage.add(each);
  }
}
