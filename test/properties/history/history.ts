import type { ProviderNodeDocument } from '@berth/api';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import type { InstanceEntity } from '@berth/state';
import { pino } from 'pino';
import { expect } from 'vitest';
import { unfinishedWorkIn } from '../oracle/quiescence.ts';
import { type Transition, violationsIn } from '../oracle/transitions.ts';
import type { CaseCounter } from '../random/case-counter.ts';
import type { Event } from '../random/events.ts';
import { LedgerReader } from './ledger-reader.ts';

const MAX_ROUNDS_TO_QUIESCE = 30;
/** Longer than any timeout in these histories. */
const QUIET_SECONDS = 2000;

/** Plays events on the real services, and checks every commit and every idle state against the oracle. */
export class HistoryRunner {
  readonly #cluster: VirtualCluster;
  readonly #ledger: LedgerReader;
  readonly #errors: readonly string[];
  readonly #cases: CaseCounter;
  readonly #reports: object[] = [];

  static async start(cases: CaseCounter): Promise<HistoryRunner> {
    const errors: string[] = [];
    const logger = pino({ level: 'warn' }, { write: (line: string) => void errors.push(line) });
    return new HistoryRunner(await startVirtualCluster({ logger }), errors, cases);
  }

  private constructor(cluster: VirtualCluster, errors: readonly string[], cases: CaseCounter) {
    this.#cluster = cluster;
    this.#ledger = new LedgerReader(cluster.log);
    this.#errors = errors;
    this.#cases = cases;
  }

  async play(event: Event): Promise<Transition[]> {
    const { cell } = this.#ledger;
    const inputs = await this.#apply(event);
    const transitions = await this.#ledger.catchUp();
    const { cell: now } = this.#ledger;
    const violations = transitions.flatMap((transition) => [...violationsIn(transition, inputs <= 1)]);
    expect([...this.#errors, ...violations, ...unfinishedWorkIn(now)]).toEqual([]);
    if (event.kind === 'repeat-report') expect(now.all('instance')).toEqual(cell.all('instance'));
    for (const { status, reason, position } of transitions.flatMap(({ results }) => results))
      this.#cases.add([position ? '' : 'notification', status, reason?.code].filter(Boolean).join(' '));
    if (now.all('wait').some(({ reservation }) => reservation)) this.#cases.add('reservation');
    return transitions;
  }

  /** Checks that Berth becomes idle once agents confirm everything and no more requests arrive. */
  async quiesce(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS_TO_QUIESCE; round++) {
      await this.play({ kind: 'ack' });
      if (this.#unconfirmed.length > 0) continue;
      await this.#ledger.claimTypes();
      const { cell } = this.#ledger;
      // When a failed host may be tried again, the obstacle is recorded anew.
      const awaitsRetry =
        cell.all('wait').some(({ failedOn }) => failedOn) ||
        cell.all('instance').some(({ failedOn, failedMoves }) => failedOn ?? failedMoves);
      const transitions = await this.play({ kind: 'advance', seconds: QUIET_SECONDS });
      if (awaitsRetry || transitions.some(({ results }) => results.length > 0)) continue;
      // Reservations are still re-evaluated, at growing intervals.
      const claims = await this.#ledger.claimTypes();
      expect(claims.filter((type) => type !== 'reservation')).toEqual([]);
      const stuck = this.#ledger.cell.all('instance').filter(({ obstacle }) => obstacle);
      expect(claims.length).toBeLessThanOrEqual(12 * (this.#ledger.cell.all('wait').length + stuck.length));
      return;
    }
    throw new Error(`still busy after ${MAX_ROUNDS_TO_QUIESCE} rounds`);
  }

  async releaseEverything(): Promise<void> {
    await this.#expectUsageInView();
    for (const { workload } of this.#ledger.cell.all('workload'))
      await this.play({ kind: 'send', messages: [{ type: 'release', workload }] });
    const { cell } = this.#ledger;
    expect([...cell.all('workload'), ...cell.all('instance'), ...cell.all('wait')]).toEqual([]);
    await this.#expectUsageInView();
    await this.#expectAllCapacityFree();
  }

  stop(): Promise<void> {
    return this.#cluster.stop();
  }

  /** Returns the number of messages sent. */
  async #apply(event: Event): Promise<number> {
    if (event.kind === 'advance') await this.#cluster.advance(event.seconds);
    if (event.kind === 'restart') await this.#cluster.restart(event.service, event.seconds);
    const messages = this.#messagesOf(event);
    if (event.kind === 'report' || event.kind === 'ack') this.#reports.push(...messages);
    return messages.length > 0 ? (await this.#cluster.sendTogether(messages)).length : 0;
  }

  #messagesOf(event: Event): readonly object[] {
    const picked = <Item>(items: readonly Item[], pick: number): Item[] =>
      items.filter((_, index) => index === pick % items.length);
    switch (event.kind) {
      case 'send':
        return event.messages;
      case 'ack':
        return this.#unconfirmed.map((instance) => reportOn(instance, 'instance.started'));
      case 'report': {
        const moving = this.#unconfirmed.filter(({ move }) => move);
        const ends = [...this.#ledger.cell.all('instance'), ...moving.map(({ move: _, ...source }) => source)];
        return picked([...moving, ...ends], event.pick).map((instance) => reportOn(instance, event.type));
      }
      case 'repeat-report':
        // A report also shows that its host is alive, so repeating one is no longer a no-op while a host is down.
        return this.#ledger.cell.all('condition').some(({ down }) => down) ? [] : picked(this.#reports, event.pick);
      default:
        return [];
    }
  }

  get #unconfirmed(): InstanceEntity[] {
    return this.#ledger.cell.all('instance').filter(({ state, move }) => move || state === 'starting');
  }

  /** Compares placement-state's running sums, as the view shows them, with the oracle's sums over the ledger. */
  async #expectUsageInView(): Promise<void> {
    const { cell } = this.#ledger;
    const flatten = (node: ProviderNodeDocument): ProviderNodeDocument[] => [node, ...node.children.flatMap(flatten)];
    for (const root of await this.#cluster.providers()) {
      const reserving = [...cell.all('wait'), ...cell.all('instance')].filter(({ reservation }) => reservation);
      if (reserving.length === 0) expect(root.reservedFor).toBeUndefined();
      expect(root.instances).toBe(cell.occupants.filter(({ host }) => host === root.provider).length);
      expect(root.ioOps).toBe(cell.ioOps({ name: root.provider }));
      for (const { provider: name, inventory } of flatten(root))
        for (const [resourceClass, { used }] of Object.entries(inventory))
          expect(used, `${resourceClass} of ${name}`).toBe(cell.used({ name }, resourceClass));
    }
  }

  /** The scheduler keeps its own usage sums. If it leaked any usage, a request for a whole host would not fit. */
  async #expectAllCapacityFree(): Promise<void> {
    const policy = { maxLoad: null, maxIoOpsPerHost: null, maxInstancesPerHost: 1, limitCapacity: true };
    await this.#cluster.sendOne({ type: 'policy.set', policy });
    const { cell } = this.#ledger;
    for (const host of cell.hosts.filter(({ isAvailable, name }) => isAvailable && !cell.conditionOf(name)?.cleaning)) {
      const inventories = cell
        .reachableProviders(host)
        .filter(({ isAvailable }) => isAvailable)
        .flatMap((node) => Object.entries(node.inventory));
      const parts = inventories.map(([resourceClass, { total }]) => ({
        resources: { [resourceClass]: total },
      }));
      const boot = { type: 'boot', workload: 'whole', parts, hosts: { only: [host.name] }, dryRun: true };
      expect(await this.#cluster.sendOne(boot)).toMatchObject({ status: 'placed' });
    }
  }
}

/** A report about the instance, sent by the destination host if the instance is moving. */
function reportOn(entity: InstanceEntity, type: string): object {
  const { host, claim } = entity.move ?? entity;
  return { type, provider: host, workload: entity.workload, instance: entity.instance, claim };
}
