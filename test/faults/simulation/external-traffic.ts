import type { Auditor } from '@berth/audit';
import type { Rng } from '../../harness/rng.ts';
import type { Message } from './traffic.ts';

type Fields = Record<string, unknown>;

const OWN = ['x1', 'x2', 'x3', 'x4', 'xpool'];
/** Those of Berth's own traffic. */
const SHARED = ['h1', 'h2', 'h3', 'h4', 'h1/gpu0', 'h2/gpu0', 'pool1', 'pool2', 'node'];
/** Berth's own traffic uses the last name too. */
const CONSUMERS = ['vm1', 'vm2', 'vm3', 'vm4', 'vm5', 'a'];

/** Generates another scheduler's commands, and attempts to change its workloads by Berth's own messages. */
export class ExternalTraffic {
  readonly #rng: Rng;
  readonly #state: Auditor['state'];
  #sent = 0;

  constructor(rng: Rng, state: Auditor['state']) {
    this.#rng = rng;
    this.#state = state;
  }

  /** A host with a child, and a pool that serves Berth's hosts too. */
  first(): Message {
    const added = (provider: string, fields: Fields): Fields => ({ ...this.#new(provider), ...fields });
    return this.#command({
      providers: [
        added('x1', { inventory: { VCPU: { total: 6 } }, addAggregates: ['storage1'] }),
        added('x2', { inventory: { VCPU: { total: 2 }, GPU: { total: 2 } }, parent: 'x1' }),
        added('xpool', { inventory: { DISK_GB: { total: 6 } }, shared: true, addAggregates: ['storage1'] }),
      ],
    });
  }

  next(): Message {
    const rng = this.#rng;
    if (rng.chance(0.15)) return this.#interference();
    if (rng.chance(0.6)) return this.#claim();
    const declarations = rng.subset([{ kind: 'class', name: 'CUSTOM_X' }], 0.1);
    return this.#command({ providers: this.#providerChanges(), [rng.pick(['declare', 'undeclare'])]: declarations });
  }

  #command(fields: Fields): Message {
    return { type: 'external.apply', id: `x${++this.#sent}`, managedBy: 'nova', ...fields };
  }

  #claim(): Message {
    const rng = this.#rng;
    const touched = new Set<string>();
    const workloads = rng
      .shuffle(CONSUMERS)
      .slice(0, rng.pick([1, 1, 1, 2]))
      .map((workload) => {
        const held = rng.times(rng.chance(0.15) ? 0 : 1, rng.pick([1, 1, 2, 3]), () => this.#existing());
        for (const provider of held) touched.add(provider);
        return {
          workload,
          ifGeneration: this.#state.get('workload', workload)?.generation ?? null,
          addToGeneration: 1,
          tenant: rng.pick([undefined, 'red', 'blue']),
          allocations: Object.fromEntries(held.map((provider) => [provider, this.#amountOn(provider)])),
        };
      });
    const providers = Array.from(touched, (provider) => ({ ...this.#refer(provider), addToGeneration: 1 }));
    return this.#command({ providers, workloads, adopt: rng.chance(0.05) });
  }

  #amountOn(provider: string): Fields {
    const classesIn = (node: { provider: string; inventory?: object; children?: (typeof node)[] }): string[] =>
      node.provider === provider ? Object.keys(node.inventory ?? {}) : (node.children ?? []).flatMap(classesIn);
    const resourceClass = this.#rng.pick(this.#state.roots.of(provider).flatMap(classesIn)) ?? 'CUSTOM_GOLD';
    return { [resourceClass]: this.#rng.between(1, /VCPU|DISK_GB/.test(resourceClass) ? 3 : 1) };
  }

  #providerChanges(): Fields[] {
    const rng = this.#rng;
    const [provider, other] = [rng.chance(0.8) ? rng.pick(OWN) : rng.pick(SHARED), this.#existing()];
    const inventory = Object.fromEntries(
      rng
        .subset(['VCPU', 'GPU', 'DISK_GB'], 0.7)
        .map((name) => [name, { total: rng.between(1, 6), allocationRatio: rng.pick([1, 1, 0, 1.15, 1 / 3]) }]),
    );
    if (this.#state.roots.of(provider).length === 0)
      return [{ ...this.#new(provider), inventory, parent: rng.pick([undefined, other]) }];
    const change = rng.pick<Fields>([
      { inventory, addToGeneration: 1 },
      { parent: other },
      { parent: null },
      { rename: rng.pick(OWN) },
      { delete: true },
      { shared: rng.chance(0.5) },
      { disabled: rng.chance(0.5), capabilities: rng.subset(['disk:ssd'], 0.5), addToGeneration: 1 },
      { [rng.pick(['addAggregates', 'removeAggregates'])]: [rng.pick(['storage1', 'storage2', 'tuned'])] },
    ]);
    return [{ ...this.#refer(provider), ...change }];
  }

  #interference(): Message {
    const rng = this.#rng;
    const managed = [...this.#state.all('instance')].filter(({ workload }) => this.#state.isManaged(workload));
    const { workload = 'vm1', instance = 0, host: provider = 'x1', claim } = rng.pick(managed) ?? {};
    const tenant = this.#state.get('workload', workload)?.definition.tenant;
    const report = rng.pick(['instance.failed', 'instance.finished', 'instance.stopped']);
    const fields = rng.pick<Message>([
      { type: rng.pick(['release', 'move']), workload, tenant },
      { type: rng.pick(['resize', 'boot']), workload, tenant, resources: { VCPU: 1 } },
      { type: 'update', workload, tenant, preemptible: true },
      { type: report, provider, workload, instance, claim },
      { type: 'provider.set', provider, status: 'draining', deadlineSeconds: rng.pick([0, 2]) },
      { type: 'provider.set', provider, status: 'fenced' },
      { type: 'provider.inventory', provider, inventory: { VCPU: 1 }, ttlSeconds: rng.pick([undefined, 3]) },
      { type: 'provider.delete', provider },
    ]);
    return { ...fields, id: `x${++this.#sent}` };
  }

  #existing(): string {
    const names = [...OWN, ...OWN, ...SHARED].filter((name) => this.#state.roots.of(name).length > 0);
    return this.#rng.pick(names) ?? 'x1';
  }

  /** It is sometimes one that is taken. */
  #new(provider: string): Fields {
    return { provider, uuid: `${provider}-${this.#rng.between(0, 2)}`, ifGeneration: null };
  }

  #refer(provider: string): Fields {
    return { provider, uuid: this.#state.get('identity', provider)?.uuid ?? `${provider}-${this.#sent}` };
  }
}
