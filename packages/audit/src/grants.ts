import type { Commit, Entity, Grant, InstanceEntity } from '@berth/contracts';
import { pastCapacity, pastInstanceLimit, pastIoLimit } from './excesses.ts';
import type { Fault } from './finding.ts';
import { type Breach, breachesOf, hardRulesOf } from './groups.ts';
import { serialOf } from './integrity.ts';
import { keyOf, type Stored } from './records.ts';
import { type Draw, drawsOf, placesOf, type Register } from './register.ts';
import { domainOf, isEnforced } from './terms.ts';

export type Changes = ReadonlyMap<string, Entity | undefined>;

/**
 * What one commit granted. While the terms stand still only a grant can add to a host, so whatever was granted must
 * still fit when the commit ends. The ledger doesn't show the order within a commit: where the terms may have changed
 * in it, the grant may have come first, and gets the benefit of the doubt.
 */
export class Grants {
  readonly #register: Register;
  readonly #changes: Changes;
  readonly #places: Array<readonly [InstanceEntity, Grant]> = [];
  readonly #growth = new Map<string, Draw>();
  /** An affinity group that is already split may grow in any of its domains. */
  readonly #wasSplit = new Map<string, boolean>();

  /** The register must be as it was before the changes. */
  constructor(changes: Changes, register: Register) {
    this.#register = register;
    this.#changes = changes;
    for (const entity of changes.values()) if (entity?.type === 'instance') this.#note(entity);
  }

  /** The register must now have the changes. */
  faults(previous: Commit | undefined, { positions }: Commit): Fault[] {
    const reused = this.#places
      .filter(([, place]) => serialOf(place) <= (previous?.claimsIssued ?? 0))
      .map(
        ([, { claim }]): Fault => ({ rule: 'integrity', message: `the claim id ${claim} was used again` }),
      );
    // A command may be an adoption; and two may change a term and change it back, which leaves no record.
    if (positions.commands > (previous?.positions.commands ?? 0)) return reused;
    return [...reused, ...this.#capacityFaults(), ...this.#hostFaults(), ...this.#groupFaults()];
  }

  #note(instance: InstanceEntity): void {
    const register = this.#register;
    const before = register.get('instance', instance.workload, instance.instance);
    const drawn = drawsOf(before);
    for (const [key, draw] of drawsOf(instance))
      if (draw.amount > (drawn.get(key)?.amount ?? 0)) this.#growth.set(key, draw);
    const held = placesOf(before).map(({ claim }) => claim);
    const granted = placesOf(instance).filter(({ claim }) => !held.includes(claim));
    if (granted.length === 0) return;
    for (const place of granted) this.#places.push([instance, place]);
    const key = keyOf('workload', instance.workload);
    const workload = this.#changes.get(key) ?? register.entities.get(key);
    for (const [group, rule] of hardRulesOf(workload?.type === 'workload' ? workload : undefined)) {
      if (rule.policy === 'affinity' && !this.#wasSplit.has(group))
        this.#wasSplit.set(group, breachesOf(group, rule, register).length > 0);
    }
  }

  #capacityFaults(): Fault[] {
    const register = this.#register;
    return [...this.#growth.values()]
      .filter(({ provider }) => isEnforced(provider, register))
      .filter(({ provider }) => !this.#wrote('provider', register.roots.of(provider)[0]?.provider))
      .flatMap(({ provider, resourceClass }) => pastCapacity(provider, resourceClass, register));
  }

  #hostFaults(): Fault[] {
    const register = this.#register;
    return [...new Set(this.#places.map(([, { host }]) => host))].flatMap((host): Fault[] => {
      const status = register.get('condition', host)?.status ?? 'enabled';
      return [
        ...pastInstanceLimit(host, register),
        ...(this.#wrote('condition', host) ? [] : pastIoLimit(host, register)),
        ...(status === 'enabled'
          ? []
          : [{ rule: 'status', message: `${host} took an instance while ${status}` } as const]),
      ];
    });
  }

  #groupFaults(): Fault[] {
    const register = this.#register;
    const mayHaveMoved = [...this.#changes.values()].some((entity) => entity?.type === 'provider');
    const breaches = new Map<string, Breach[]>();
    const faults = new Set<Fault>();
    for (const [{ workload }, { host }] of this.#places) {
      for (const [group, rule] of hardRulesOf(register.get('workload', workload))) {
        const { level = 'host' } = rule;
        if (this.#wasSplit.get(group) || (mayHaveMoved && level !== 'host')) continue;
        if (!breaches.has(group)) breaches.set(group, breachesOf(group, rule, register));
        const breach = breaches.get(group)?.find(({ domain }) => domain === domainOf(host, level, register));
        if (breach) faults.add(breach);
      }
    }
    return [...faults];
  }

  #wrote(type: Stored['type'], name: string | undefined): boolean {
    return this.#changes.has(keyOf(type, name));
  }
}
