import type { Result, Topic } from '@berth/api';
import type { Commit, Entity, FleetEntity } from '@berth/state';
import type { Log } from '@berth/transport';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';
import { CellModel } from '../oracle/cell-model.ts';
import type { Transition } from '../oracle/transitions.ts';

/** Reads a cell's ledger and results commit by commit, as an external consumer would. */
export class LedgerReader {
  cell = new CellModel([]);
  readonly #log: Log;
  readonly #entities = new Map<string, FleetEntity>();
  readonly #offsets = new Map<Topic, number>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** Returns the commits since the last call. */
  async catchUp(): Promise<Transition[]> {
    const results = (await this.#read<Result>('results')).flatMap(({ value }) => value ?? []);
    const transitions: Transition[] = [];
    for (const { key, value } of await this.#read<Entity | Commit>('ledger')) {
      if (value?.type === 'commit') {
        const before = this.cell;
        this.cell = new CellModel(this.#entities.values());
        const commitResults = results.filter(({ sequence }) => sequence === value.sequence);
        transitions.push({ before, after: this.cell, results: commitResults });
      } else if (!value) {
        this.#entities.delete(key);
      } else if (value.type !== 'window' && value.type !== 'receipts') {
        this.#entities.set(key, value);
      }
    }
    return transitions;
  }

  /** The types of the records on `claims` since the last call. */
  async claimTypes(): Promise<string[]> {
    return (await this.#read<{ type: string }>('claims')).flatMap(({ value }) => value?.type ?? []);
  }

  async #read<Value>(topic: Topic): Promise<Array<{ key: string; value: Value | null }>> {
    const offset = this.#offsets.get(topic) ?? 0;
    const records = await readToEnd(this.#log, at(topic, offset));
    this.#offsets.set(topic, offset + records.length);
    return records.map(({ key, value }) => ({ key: String(key), value: JSON.parse(String(value)) }));
  }
}
