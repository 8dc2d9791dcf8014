import type { BranchDocument, InstanceEntity, ProviderDocument } from '@berth/contracts';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { pino } from 'pino';
import { expect } from 'vitest';
import { workLeftIn } from '../oracle/rest.ts';
import { faultsIn, type Transition } from '../oracle/transitions.ts';
import type { Event } from '../random/events.ts';
import type { Tally } from '../tally.ts';
import { Chronicle } from './chronicle.ts';

const MOST_ROUNDS_TO_REST = 30;
/** Longer than any timeout of these histories. */
const QUIET_SECONDS = 2000;

/** Plays events on the real services, and puts every commit, and every pause, to the oracle. */
export class History {
  readonly #cluster: VirtualCluster;
  readonly #chronicle: Chronicle;
  readonly #errors: readonly string[];
  readonly #tally: Tally;
  readonly #reports: object[] = [];

  static async start(tally: Tally): Promise<History> {
    const errors: string[] = [];
    const logger = pino({ level: 'warn' }, { write: (line: string) => void errors.push(line) });
    return new History(await startVirtualCluster({ logger }), errors, tally);
  }

  private constructor(cluster: VirtualCluster, errors: readonly string[], tally: Tally) {
    this.#cluster = cluster;
    this.#chronicle = new Chronicle(cluster.log);
    this.#errors = errors;
    this.#tally = tally;
  }

  async play(event: Event): Promise<Transition[]> {
    const { cell } = this.#chronicle;
    const inputs = await this.#cause(event);
    const transitions = await this.#chronicle.catchUp();
    const { cell: now } = this.#chronicle;
    const faults = transitions.flatMap((transition) => [...faultsIn(transition, inputs <= 1)]);
    expect([...this.#errors, ...faults, ...workLeftIn(now)]).toEqual([]);
    if (event.kind === 'echo') expect(now.all('instance')).toEqual(cell.all('instance'));
    for (const { status, reason, position } of transitions.flatMap(({ results }) => results))
      this.#tally.add([position ? '' : 'later', status, reason?.code].filter(Boolean).join(' '));
    if (now.all('wait').some(({ reservation }) => reservation)) this.#tally.add('room held');
    return transitions;
  }

  /** With agents that do as they are told, and no more requests, Berth runs out of things to do. */
  async comeToRest(): Promise<void> {
    for (let round = 0; round < MOST_ROUNDS_TO_REST; round++) {
      await this.play({ kind: 'ack' });
      if (this.#unconfirmed.length > 0) continue;
      await this.#chronicle.claimTypes();
      const transitions = await this.play({ kind: 'advance', seconds: QUIET_SECONDS });
      if (transitions.some(({ results }) => results.length > 0)) continue;
      // Held room is looked at again, ever more rarely.
      const claims = await this.#chronicle.claimTypes();
      expect(claims.filter((type) => type !== 'reservation')).toEqual([]);
      expect(claims.length).toBeLessThanOrEqual(12 * this.#chronicle.cell.all('wait').length);
      return;
    }
    throw new Error(`still busy after ${MOST_ROUNDS_TO_REST} rounds`);
  }

  async releaseEverything(): Promise<void> {
    await this.#expectUsageInView();
    for (const { workload } of this.#chronicle.cell.all('workload'))
      await this.play({ kind: 'send', messages: [{ type: 'release', workload }] });
    const { cell } = this.#chronicle;
    expect([...cell.all('workload'), ...cell.all('instance'), ...cell.all('wait')]).toEqual([]);
    await this.#expectUsageInView();
    await this.#expectAllRoomOnOffer();
  }

  stop(): Promise<void> {
    return this.#cluster.stop();
  }

  /** Gives the number of messages that it sent. */
  async #cause(event: Event): Promise<number> {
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
        const ends = [
          ...this.#chronicle.cell.all('instance'),
          ...moving.map(({ move: _, ...source }) => source),
        ];
        return picked([...moving, ...ends], event.pick).map((instance) => reportOn(instance, event.type));
      }
      case 'echo':
        // A report also says that its host is alive, which is news if the host is down.
        return this.#chronicle.cell.all('condition').some(({ down }) => down)
          ? []
          : picked(this.#reports, event.pick);
      default:
        return [];
    }
  }

  get #unconfirmed(): InstanceEntity[] {
    return this.#chronicle.cell.all('instance').filter(({ state, move }) => move || state === 'starting');
  }

  /** placement-state keeps running sums, and the view shows them. The oracle adds up the ledger. */
  async #expectUsageInView(): Promise<void> {
    const { cell } = this.#chronicle;
    const { rows } = await this.#cluster.view.list('providers', undefined, 100);
    const branches = (branch: BranchDocument): BranchDocument[] => [
      branch,
      ...branch.children.flatMap(branches),
    ];
    for (const root of rows.map(([, value]): ProviderDocument => JSON.parse(value))) {
      const holders = cell.all('wait').filter(({ reservation }) => reservation);
      if (holders.length === 0) expect(root.reservedFor).toBeUndefined();
      expect(root.instances).toBe(cell.residents.filter(({ host }) => host === root.provider).length);
      expect(root.ioOps).toBe(cell.ioOps({ name: root.provider }));
      for (const { provider: name, inventory } of branches(root))
        for (const [kind, { used }] of Object.entries(inventory))
          expect(used, `${kind} of ${name}`).toBe(cell.used({ name }, kind));
    }
  }

  /** The scheduler keeps sums of its own. If it leaked any, it would not offer a whole host. */
  async #expectAllRoomOnOffer(): Promise<void> {
    const policy = { maxLoad: null, maxIoOpsPerHost: null, maxInstancesPerHost: 1, limitCapacity: true };
    await this.#cluster.sendOne({ type: 'policy.set', policy });
    const { cell } = this.#chronicle;
    for (const host of cell.hosts.filter(({ open, name }) => open && !cell.conditionOf(name)?.cleaning)) {
      const stocks = cell
        .reachOf(host)
        .filter(({ open }) => open)
        .flatMap((node) => Object.entries(node.stocks));
      const parts = stocks.map(([kind, { total }]) => ({ resources: { [kind]: total } }));
      const boot = { type: 'boot', workload: 'whole', parts, hosts: { only: [host.name] }, dryRun: true };
      expect(await this.#cluster.sendOne(boot)).toMatchObject({ status: 'placed' });
    }
  }
}

/** From the destination, if it has one. */
function reportOn(entity: InstanceEntity, type: string): object {
  const { host, claim } = entity.move ?? entity;
  return { type, provider: host, workload: entity.workload, instance: entity.instance, claim };
}
