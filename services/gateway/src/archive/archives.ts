import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Context, runUntilFirstExit } from '@berth/base';
import type { Log } from '@berth/transport';
import { ArchiveFollower } from './archive-follower.ts';
import { summarizeHistory } from './history-search.ts';
import { summarizeUsage } from './usage-totals.ts';

/** A gateway's copies of the topics `history` and `usage`. */
export class Archives {
  readonly history: ArchiveFollower;
  readonly usage: ArchiveFollower;
  readonly #temporaryFolder = join(tmpdir(), `berth-${randomUUID()}`);

  /** Without the cell's data folder, the copies last only as long as `run`. */
  constructor(log: Log, cellFolder: string | undefined, context: Context) {
    const folderOf = (topic: string): string => join(cellFolder ?? this.#temporaryFolder, 'index', topic);
    this.history = new ArchiveFollower(
      { log, topic: 'history', folder: folderOf('history'), summarize: summarizeHistory },
      context,
    );
    this.usage = new ArchiveFollower(
      { log, topic: 'usage', folder: folderOf('usage'), summarize: summarizeUsage },
      context,
    );
  }

  async run(context: Context): Promise<void> {
    await runUntilFirstExit(context, [(inner) => this.history.run(inner), (inner) => this.usage.run(inner)]);
    await rm(this.#temporaryFolder, { recursive: true, force: true }).catch(() => {});
  }
}
