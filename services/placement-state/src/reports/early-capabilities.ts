import { jsonBytes, LIMITS, type ResultBody, refused } from '@berth/api';
import { type CapabilitiesEntity, entityKey, providerNamesIn, type StateStore } from '@berth/state';
import type { Change, Transaction } from '../transaction/transaction.ts';

const MAX_RECORDS = 20_000;
const MAX_BYTES = 16 * LIMITS.messageBytes;
/** A record that is younger than this is never dropped to make room. */
const MIN_AGE_MS = 24 * 3_600_000;

type Report = Omit<CapabilitiesEntity, 'type'>;

/** Bounds the capabilities of names that have no inventory, since such a name may never report one. */
export class EarlyCapabilities {
  /** By ledger key, oldest first. Ages count from the takeover at the earliest. */
  readonly #records = new Map<string, { entity: CapabilitiesEntity; bytes: number; since: number }>();
  readonly #state: StateStore;
  #bytes = 0;

  constructor(state: StateStore, time: number) {
    this.#state = state;
    for (const entity of state.fleet.capabilitiesWithoutProvider()) this.#track(entity, time);
  }

  onChange(key: string, { before, after }: Change, time: number): void {
    if (before?.type === 'capabilities') this.#forget(key);
    if (after?.type === 'capabilities') this.#track(after, time);
    if (after?.type !== 'provider' || this.#records.size === 0) return;
    for (const provider of providerNamesIn(after)) {
      for (const source of this.#state.fleet.provider(provider)?.capabilitiesBySource.keys() ?? [])
        this.#forget(keyOf(provider, source));
    }
  }

  /** Makes room for these reports by dropping old ones of any source but the operator, or else returns a refusal. */
  admit(reports: readonly Report[], transaction: Transaction): ResultBody | undefined {
    const early = reports.filter(({ provider, capabilities }) => capabilities.length > 0 && !this.#hasRoot(provider));
    if (early.length === 0) return undefined;
    let [records, bytes] = [this.#records.size, this.#bytes];
    for (const { provider, source, capabilities } of early) {
      const replaced = this.#records.get(keyOf(provider, source));
      records += Number(!replaced);
      bytes += jsonBytes(capabilities) - (replaced?.bytes ?? 0);
    }
    const fits = (): boolean => records <= MAX_RECORDS && bytes <= MAX_BYTES;
    const dropped: CapabilitiesEntity[] = [];
    for (const old of this.#records.values()) {
      if (fits() || old.since + MIN_AGE_MS > transaction.time) break;
      if (old.entity.source === null) continue;
      dropped.push(old.entity);
      [records, bytes] = [records - 1, bytes - old.bytes];
    }
    if (!fits()) {
      const message =
        `${early[0]?.provider} has not reported its inventory, and Berth already keeps as many capabilities of such ` +
        `names as it may (${MAX_RECORDS} lists, or ${MAX_BYTES} bytes); send them again after the inventory`;
      return refused('unknown-provider', message);
    }
    for (const entity of dropped) transaction.remove(entity);
    return undefined;
  }

  #hasRoot(provider: string): boolean {
    return this.#state.fleet.provider(provider)?.root !== undefined;
  }

  #track(entity: CapabilitiesEntity, since: number): void {
    if (this.#hasRoot(entity.provider)) return;
    const bytes = jsonBytes(entity.capabilities);
    this.#records.set(entityKey(entity), { entity, bytes, since });
    this.#bytes += bytes;
  }

  #forget(key: string): void {
    this.#bytes -= this.#records.get(key)?.bytes ?? 0;
    this.#records.delete(key);
  }
}

function keyOf(provider: string, source: string | null): string {
  return entityKey({ type: 'capabilities', provider, source });
}
