// The entities that have no `spec`, as a series of blocks of plain data, for a snapshot. A large fleet's are
// mostly made of the same few values, so a block lists each value once.
import { getOrInsert } from '@berth/base';
import type { Entity } from '../formats/entities.ts';

const BLOCK_BYTES = 400_000;

export interface EntityBlock {
  /** A JSON list of the distinct field names and values. */
  readonly values: string;
  /**
   * For each entity its number of fields, and then a name and a value for each, as indexes of `values`. In place of a
   * list's index stands `-1 - length`, and then the indexes of its items.
   */
  readonly codes: Int32Array;
}

/** Each block shows its entities as they are when it is asked for. */
export function* packEntities(entities: Iterable<Entity>): Generator<EntityBlock> {
  let writer = new BlockWriter();
  for (const entity of entities) {
    writer.add(entity);
    if (writer.bytes < BLOCK_BYTES) continue;
    yield writer.finish();
    writer = new BlockWriter();
  }
  yield writer.finish();
}

class BlockWriter {
  readonly #indexes = new Map<unknown, number>();
  readonly #objectsByText = new Map<string, number>();
  readonly #texts: string[] = [];
  readonly #codes: number[] = [];
  #characters = 0;

  get bytes(): number {
    return this.#characters + Int32Array.BYTES_PER_ELEMENT * this.#codes.length;
  }

  add(entity: Entity): void {
    const codes = this.#codes;
    const countAt = codes.push(0) - 1;
    for (const name in entity) {
      const value: unknown = entity[name as keyof Entity];
      if (value === undefined) continue;
      (codes[countAt] as number) += 1;
      codes.push(this.#indexOf(name), Array.isArray(value) ? -1 - value.length : this.#indexOf(value));
      if (Array.isArray(value)) for (const item of value) codes.push(this.#indexOf(item));
    }
  }

  finish(): EntityBlock {
    return { values: `[${this.#texts.join()}]`, codes: Int32Array.from(this.#codes) };
  }

  #indexOf(value: unknown): number {
    const known = this.#indexes.get(value);
    if (known !== undefined) return known;
    const text = JSON.stringify(value);
    const add = (): number => {
      this.#characters += text.length;
      return this.#texts.push(text) - 1;
    };
    const index = typeof value === 'object' ? getOrInsert(this.#objectsByText, text, add) : add();
    this.#indexes.set(value, index);
    return index;
  }
}

/** The entities share their equal values. */
export function* unpackEntities(block: EntityBlock): Generator<Entity> {
  const [values, { codes }] = [JSON.parse(block.values) as unknown[], block];
  let at = 0;
  const next = (): unknown => {
    const code = codes[at++] as number;
    return code >= 0 ? values[code] : new Array<unknown>(-1 - code).fill(undefined).map(next);
  };
  while (at < codes.length) {
    const entity: Record<string, unknown> = {};
    for (let fields = codes[at++] as number; fields > 0; fields--) entity[next() as string] = next();
    yield entity as unknown as Entity;
  }
}
