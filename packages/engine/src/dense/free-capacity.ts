import type { Host, Pick, Provider } from '@berth/state';
import { amountOf } from '../providers/demands.ts';
import type { DemandUnit, FlavorUsage, HostType } from './host-types.ts';

/** Amounts by provider, then by resource class. */
type Rows = ReadonlyArray<readonly number[]>;

/** The free capacity of one host's tree. It is never negative, and is limited even if capacity isn't enforced. */
export class FreeCapacity {
  readonly hostType: HostType;
  readonly rows: Rows;
  readonly #providers: readonly Provider[];
  /** By provider. Providers that are currently interchangeable have equal signatures. */
  readonly #signatures: readonly string[];

  static of(host: Host, hostType: HostType, asIfEmpty = false): FreeCapacity {
    const rows = host.providers.map(({ supplies, counted }) =>
      hostType.classes.map((name) =>
        Math.max(0, (supplies.get(name)?.capacity ?? 0) - (asIfEmpty ? 0 : (counted.get(name) ?? 0))),
      ),
    );
    return new FreeCapacity(hostType, host.providers, rows);
  }

  /** Rows that are unchanged since `before` keep their signatures. */
  private constructor(hostType: HostType, providers: readonly Provider[], rows: Rows, before?: FreeCapacity) {
    this.hostType = hostType;
    this.rows = rows;
    this.#providers = providers;
    this.#signatures = rows.map((row, position) =>
      row === before?.rows[position]
        ? (before.#signatures[position] as string)
        : `${hostType.providerTypes[position]}:${row.join()}`,
    );
  }

  /** Equal for two hosts of one type that differ only by a permutation of interchangeable providers. */
  key(): string {
    return `${this.hostType.id} ${this.#signatures.toSorted().join(' ')}`;
  }

  /** Sums the free capacity over the providers, by resource class. */
  totals(): number[] {
    return this.hostType.classes.map((_, column) => this.rows.reduce((sum, row) => sum + (row[column] ?? 0), 0));
  }

  signatureOf(provider: Provider): string | undefined {
    return this.#signatures[this.#providers.indexOf(provider)];
  }

  after(picks: readonly Pick[]): FreeCapacity {
    const { hostType } = this;
    const rows = this.rows.slice();
    for (const { demand, provider } of picks) {
      const position = this.#providers.indexOf(provider);
      rows[position] = hostType.classes.map((name, column) =>
        Math.max(0, (rows[position]?.[column] ?? 0) - amountOf(demand, name)),
      );
    }
    return new FreeCapacity(hostType, this.#providers, rows, this);
  }
}

/** A flavor that fits a host. `amounts` is the free capacity, by class, of the providers that fit a unit of it. */
export interface FlavorFit {
  readonly usage: FlavorUsage;
  readonly amounts: readonly number[];
}

interface UnitFit {
  readonly providers: number;
  readonly amounts: readonly number[];
}

/**
 * Estimates which flavors fit by counting: each demand needs enough providers that fit it, and each class enough in
 * total. This misses demands that compete for a provider, but an exact search for every flavor would be far too slow.
 */
export function flavorFitsIn(capacity: FreeCapacity): FlavorFit[] {
  const { hostType } = capacity;
  const free = capacity.totals();
  const unitFits: UnitFit[] = new Array(hostType.units.length);
  const flavorFits: FlavorFit[] = [];
  for (const usage of hostType.flavors) {
    if (!fitsWithin(free, usage.totals)) continue;
    const amounts = free.map(() => 0);
    const fits = usage.demands.every(({ unit, count }) => {
      unitFits[unit] ??= unitFitOf(hostType.units[unit] as DemandUnit, capacity);
      raiseTo(amounts, unitFits[unit].amounts);
      return unitFits[unit].providers >= count;
    });
    if (fits) flavorFits.push({ usage, amounts });
  }
  return flavorFits;
}

/** Raises `amounts` in place to the element-wise maximum of both lists. */
export function raiseTo(amounts: number[], others: readonly number[]): void {
  for (let column = 0; column < amounts.length; column++)
    amounts[column] = Math.max(amounts[column] ?? 0, others[column] ?? 0);
}

function unitFitOf(unit: DemandUnit, capacity: FreeCapacity): UnitFit {
  const amounts = unit.amounts.map(() => 0);
  let providers = 0;
  for (const position of unit.suppliers) {
    const row = capacity.rows[position] ?? [];
    if (!fitsWithin(row, unit.amounts)) continue;
    providers += 1;
    for (let column = 0; column < amounts.length; column++)
      if (unit.amounts[column]) amounts[column] = (amounts[column] ?? 0) + (row[column] ?? 0);
  }
  return { providers, amounts };
}

function fitsWithin(free: readonly number[], wanted: readonly number[]): boolean {
  for (let column = 0; column < wanted.length; column++) if ((wanted[column] ?? 0) > (free[column] ?? 0)) return false;
  return true;
}
