import { mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { readNames } from '@berth/compute-reporter';
import { type Label, localNameOf } from '../driver/driver.ts';

const KEPT_AFTER_END = 100;
const LAST_WORDS_BYTES = 300;

/** The folder with the jobs' output. A job's log outlasts it, until this many later jobs have ended. */
export class JobLogs {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  fileOf(label: Label): string {
    return `${this.#folder}/${localNameOf(label)}.log`;
  }

  /** Sets an earlier run's output aside, so that it isn't taken for the next run's. */
  async begin(label: Label): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await rename(this.fileOf(label), `${this.fileOf(label)}.1`).catch(() => undefined);
  }

  /** The end of its output, on one line. */
  async lastWords(label: Label): Promise<string> {
    const file = await open(this.fileOf(label)).catch(() => undefined);
    if (!file) return '';
    try {
      const position = Math.max(0, (await file.stat()).size - LAST_WORDS_BYTES);
      const { buffer, bytesRead } = await file.read({ position, length: LAST_WORDS_BYTES });
      const text = buffer.toString('utf8', 0, bytesRead).trim();
      return (position > 0 ? text.replace(/^.*\n/, '') : text).replace(/\s+/g, ' ');
    } finally {
      await file.close();
    }
  }

  async prune(existing: readonly Label[]): Promise<void> {
    const inUse = new Set(existing.map((label) => this.fileOf(label)));
    const logs = new Set((await readNames(this.#folder)).map((name) => `${this.#folder}/${name.replace(/\.1$/, '')}`));
    const ended = [...logs].filter((file) => !inUse.has(file));
    if (ended.length <= KEPT_AFTER_END) return;
    const dated = await Promise.all(
      ended.map(async (file) => ({ file, time: (await stat(file).catch(() => undefined))?.mtimeMs ?? 0 })),
    );
    for (const { file } of dated.sort((a, b) => b.time - a.time).slice(KEPT_AFTER_END))
      for (const each of [file, `${file}.1`]) await rm(each, { force: true });
  }
}
