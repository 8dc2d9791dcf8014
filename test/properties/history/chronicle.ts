import type { Commit, Entity, FleetEntity, Result, Topic } from '@berth/contracts';
import type { Log } from '@berth/log';
import { at, readToEnd } from '../../../packages/log/src/reading.fixture.ts';
import { Cell } from '../oracle/cell.ts';
import type { Transition } from '../oracle/transitions.ts';

/** Reads a cell's ledger and results as an outsider would, commit by commit. */
export class Chronicle {
  cell = new Cell([]);
  readonly #log: Log;
  readonly #entities = new Map<string, FleetEntity>();
  readonly #offsets = new Map<Topic, number>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** The commits since the last call. */
  async catchUp(): Promise<Transition[]> {
    const results = (await this.#read<Result>('results')).flatMap(({ value }) => value ?? []);
    const transitions: Transition[] = [];
    for (const { key, value } of await this.#read<Entity | Commit>('ledger')) {
      if (value?.type === 'commit') {
        const before = this.cell;
        this.cell = new Cell(this.#entities.values());
        const told = results.filter(({ sequence }) => sequence === value.sequence);
        transitions.push({ before, after: this.cell, results: told });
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
