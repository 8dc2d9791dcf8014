import { type Fleet, INSTANCES, type Level, type TenantAccount, type UsageLine } from '@berth/state';
import type { Change } from '../transaction/transaction.ts';

/** Old records expire, so all levels are written again this often, even in an idle cell. */
const RESET_EVERY_MS = 24 * 60 * 60 * 1000;
const LEVELS_PER_LINE = 500;
const NO_TENANT = '';

/**
 * Writes what each tenant has placed whenever that changes. A level is absolute and is committed with the change, so a
 * new leader needs nothing from the old one but the ledger.
 */
export class UsageMeter {
  readonly #fleet: Fleet;
  /** The levels above 0 that were last written, by tenant. */
  readonly #written = new Map<string, ReadonlyMap<string, number>>();
  readonly #changed = new Set<string>();
  #resetAt = Number.NEGATIVE_INFINITY;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  isDue(time: number): boolean {
    return this.#written.size > 0 && time - this.#resetAt >= RESET_EVERY_MS;
  }

  onChange({ before, after }: Change): void {
    const entity = after ?? before;
    if (entity?.type === 'instance') this.#changed.add(this.#fleet.definitionOf(entity.workload)?.tenant ?? NO_TENANT);
    // Another scheduler may give a workload to another tenant, and leave its instances as they are.
    else if (before?.type === 'workload' && after?.type === 'workload')
      for (const { definition } of [before, after]) this.#changed.add(definition.tenant ?? NO_TENANT);
  }

  /** The lines for the step that ends now. */
  takeLines(time: number): string[] {
    const isReset = time - this.#resetAt >= RESET_EVERY_MS;
    if (isReset) {
      this.#resetAt = time;
      this.#written.clear();
      this.#changed.add(NO_TENANT);
      for (const { name = NO_TENANT } of this.#fleet.tenants.all()) this.#changed.add(name);
    }
    const levels: Level[] = [];
    for (const tenant of this.#changed) {
      const now = ownAmountsOf(this.#fleet.tenants.find(tenant || undefined));
      const written = this.#written.get(tenant);
      for (const [name, amount] of now) if (amount !== written?.get(name)) levels.push([tenant, name, amount]);
      for (const name of written?.keys() ?? []) if (!now.has(name)) levels.push([tenant, name, 0]);
      if (now.size > 0) this.#written.set(tenant, now);
      else this.#written.delete(tenant);
    }
    this.#changed.clear();
    const lines: UsageLine[] = isReset ? [{ time, reset: true, levels: [] }] : [];
    for (let first = 0; first < levels.length; first += LEVELS_PER_LINE)
      lines.push({ time, levels: levels.slice(first, first + LEVELS_PER_LINE) });
    return lines.map((line) => JSON.stringify(line));
  }
}

/** An account's sums include the tenants below it, whose use is their own. */
function ownAmountsOf(account: TenantAccount | undefined): Map<string, number> {
  const own = new Map<string, number>();
  for (const [name, total] of account?.sums.placed ?? []) {
    if (name === INSTANCES) continue;
    let amount = total;
    for (const child of account?.children ?? []) amount -= child.amountOf('placed', name);
    if (amount > 0) own.set(name, amount);
  }
  return own;
}
