import { Heap, type Seated } from '@berth/collections';

interface Alarm extends Seated {
  readonly key: string;
  time: number;
}

/** At most one alarm for each key. */
export class Alarms {
  readonly #byKey = new Map<string, Alarm>();
  readonly #byTime = new Heap<Alarm>((a, b) => (a.time === b.time ? a.key < b.key : a.time < b.time));

  get next(): number {
    return this.#byTime.first?.time ?? Number.POSITIVE_INFINITY;
  }

  /** Without a time, it cancels the key's alarm. */
  set(key: string, time: number | undefined): void {
    const alarm = this.#byKey.get(key);
    if (time !== undefined) {
      const moved = alarm ?? { key, seat: -1, time };
      moved.time = time;
      this.#byKey.set(key, moved);
      this.#byTime.put(moved);
    } else if (alarm) {
      this.#byKey.delete(key);
      this.#byTime.remove(alarm);
    }
  }

  /** Takes the earliest alarm, if it is due. */
  takeDue(now: number): string | undefined {
    const { first } = this.#byTime;
    if (!first || first.time > now) return undefined;
    this.set(first.key, undefined);
    return first.key;
  }
}
