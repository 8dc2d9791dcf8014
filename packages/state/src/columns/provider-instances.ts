import assert from 'node:assert';
import type { InstanceEntity } from '../formats/entities.ts';
import { type Instances, NO_INSTANCES, type Provider } from '../model/provider.ts';
import { NONE, Table } from './table.ts';

/** For each provider, a linked list of the instances that use it. An instance has one link in each of its lists. */
export class InstancesByProvider {
  readonly links = new Table({
    instance: Uint32Array,
    list: Uint32Array,
    previous: Uint32Array,
    next: Uint32Array,
    nextOfInstance: Uint32Array,
  });
  readonly lists = new Table({ first: Uint32Array, last: Uint32Array, size: Uint32Array, references: Uint32Array });
  readonly instanceAt: (row: number) => InstanceEntity;
  /** Increases whenever a row stops standing for an instance. */
  version = 0;
  readonly #providers: Array<Provider | undefined> = [undefined];

  constructor(instanceAt: (row: number) => InstanceEntity) {
    this.instanceAt = instanceAt;
  }

  /** Returns the number of the provider's list, which stands for the provider until the reference is released. */
  retain(provider: Provider): number {
    if (provider.instanceList === NONE) {
      provider.instanceList = this.lists.add();
      provider.instances = new InstanceList(this, provider);
      this.#providers[provider.instanceList] = provider;
    }
    return this.retainList(provider.instanceList);
  }

  retainList(list: number): number {
    (this.lists.columns.references[list] as number) += 1;
    return list;
  }

  release(list: number): void {
    if (--(this.lists.columns.references[list] as number) > 0) return;
    const provider = this.providerOf(list);
    provider.instanceList = NONE;
    provider.instances = NO_INSTANCES;
    this.#providers[list] = undefined;
    this.lists.remove(list);
  }

  providerOf(list: number): Provider {
    return this.#providers[list] as Provider;
  }

  /** Appends the instance to the provider's list. Takes the instance's first link, and returns its new one. */
  link(row: number, provider: Provider, firstLink: number): number {
    const [list, link] = [this.retain(provider), this.links.add()];
    const links = this.links.columns;
    const { first, last, size } = this.lists.columns;
    links.instance[link] = row;
    links.list[link] = list;
    links.previous[link] = last[list] as number;
    links.next[link] = NONE;
    links.nextOfInstance[link] = firstLink;
    if (last[list] === NONE) first[list] = link;
    else links.next[last[list] as number] = link;
    last[list] = link;
    (size[list] as number) += 1;
    return link;
  }

  /** Takes an instance out of all its lists. */
  unlink(firstLink: number): void {
    const links = this.links.columns;
    const { first, last, size } = this.lists.columns;
    for (let link = firstLink; link !== NONE; link = links.nextOfInstance[link] as number) {
      const list = links.list[link] as number;
      const [previous, next] = [links.previous[link] as number, links.next[link] as number];
      if (previous === NONE) first[list] = next;
      else links.next[previous] = next;
      if (next === NONE) last[list] = previous;
      else links.previous[next] = previous;
      (size[list] as number) -= 1;
      this.links.remove(link);
      this.release(list);
    }
  }

  rowsOn({ instanceList }: Provider): number[] {
    const { instance, next } = this.links.columns;
    const rows: number[] = [];
    for (let link = this.lists.columns.first[instanceList] as number; link !== NONE; link = next[link] as number)
      rows.push(instance[link] as number);
    return rows;
  }
}

class InstanceList implements Instances {
  readonly #all: InstancesByProvider;
  readonly #provider: Provider;

  constructor(all: InstancesByProvider, provider: Provider) {
    this.#all = all;
    this.#provider = provider;
  }

  get size(): number {
    return this.#all.lists.columns.size[this.#provider.instanceList] as number;
  }

  *[Symbol.iterator](): Iterator<InstanceEntity> {
    const { version } = this.#all;
    for (const row of this.#all.rowsOn(this.#provider)) {
      assert(version === this.#all.version, 'an instance changed during an iteration; copy the instances first');
      yield this.#all.instanceAt(row);
    }
  }
}
