import { FatalError } from '@berth/runtime';

/** Something that is read again and again. It must be good at first; after that, a bad reading changes nothing. */
export class LastGood<Value extends object> {
  #value: Value | undefined;

  async read(attempt: () => Promise<Value>): Promise<Value & { readonly faults: readonly string[] }> {
    try {
      this.#value = await attempt();
      return { ...this.#value, faults: [] };
    } catch (cause) {
      const { message } = cause as Error;
      if (this.#value === undefined) throw new FatalError(message, { cause });
      return { ...this.#value, faults: [`${message}; keeping the last good content`] };
    }
  }
}
