import { setImmediate } from 'node:timers/promises';
import { type Result, stringifyJson } from '@berth/api';
import { HttpError } from '../http/http-error.ts';

const CHUNK_CHARACTERS = 256 * 1024;
/** A short message can have a long result, such as a thousand placements. */
const MAX_MB = 128;

/** The results of one POST as JSON text, which is written in short steps as they arrive. */
export class ResultList {
  /** Together they are the results, separated by commas. */
  readonly #chunks: Buffer[] = [];
  #text = '';
  #separator = '';
  #bytes = 0;

  async add(results: readonly Result[]): Promise<void> {
    for (const result of results) {
      this.#text += this.#separator + stringifyJson(result);
      this.#separator = ',';
      if (this.#text.length < CHUNK_CHARACTERS) continue;
      const chunk = Buffer.from(this.#text);
      this.#chunks.push(chunk);
      this.#bytes += chunk.length;
      this.#text = '';
      await setImmediate();
    }
  }

  /** Throws if there is no room for more results. */
  requireRoom(): void {
    if (this.#bytes < MAX_MB * 1024 * 1024) return;
    throw new HttpError(413, 'too-large', `the results have reached ${MAX_MB} MB, so no further message was sent`);
  }

  /** The results between two texts: in one piece if they are short, or else in chunks. */
  between(before: string, after: string): string | Array<string | Buffer> {
    return this.#chunks.length === 0 ? before + this.#text + after : [before, ...this.#chunks, this.#text + after];
  }
}
