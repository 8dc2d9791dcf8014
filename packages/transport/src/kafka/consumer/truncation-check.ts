import { formatPosition, type Position } from '@berth/api';
import { LogTruncated } from '../../log/truncation.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { throwIfFailed } from '../protocol/errors.ts';

const NO_EPOCH = -1;

/** Under which leaders a reader got what it has of one partition. */
interface Epochs {
  /** The epoch of the leader that last served the reader. */
  readonly served: number;
  /** The epoch of the leader that appended the last batch that the reader got. */
  readonly appended: number;
  /** After a truncation: where the reader was told to go back to. */
  readonly lostFrom?: number;
}

/**
 * Notices when a partition's new leader lacks records that a reader has already read, as after an unclean election.
 * Their offsets are then used again, so offsets alone can't show it. Every fetch names the leader's epoch, and the
 * broker refuses any other. So no election goes unseen, and each new leader is asked where the old epoch ends.
 */
export class TruncationCheck {
  readonly #cluster: Cluster;
  readonly #pool: ConnectionPool;
  readonly #epochs = new Map<string, Epochs>();

  constructor(cluster: Cluster, pool: ConnectionPool) {
    this.#cluster = cluster;
    this.#pool = pool;
  }

  /** Returns the epoch to fetch with. Throws LogTruncated if the leader lacks something before the cursor. */
  async verify(cursor: Position, leader: string): Promise<number> {
    const { partition, offset } = cursor;
    const currentLeaderEpoch = (await this.#cluster.leaders(cursor.topic))[partition]?.epoch ?? NO_EPOCH;
    const { served, appended, lostFrom = 0 } = this.#epochsOf(cursor);
    if (served === NO_EPOCH || served === currentLeaderEpoch || offset <= lostFrom) return currentLeaderEpoch;
    const topic = this.#cluster.topicName(cursor.topic);
    const request = { topic, partition, currentLeaderEpoch, leaderEpoch: served };
    const { errorCode, leaderEpoch, endOffset } = await this.#pool.send(leader, 'OffsetForLeaderEpoch', request);
    throwIfFailed(errorCode);
    // A leader knows no epoch after its own. The topic was then made again, which the fetch finds out.
    if (leaderEpoch === NO_EPOCH || (endOffset >= offset && leaderEpoch >= appended)) return currentLeaderEpoch;
    const from = { ...cursor, offset: Math.min(endOffset, offset - 1) };
    this.#epochs.set(keyOf(cursor), { served, appended, lostFrom: from.offset });
    throw new LogTruncated(topic, from);
  }

  onFetched(cursor: Position, served: number, appended: number | undefined): void {
    const known = this.#epochsOf(cursor);
    const kept = known.lostFrom === undefined ? known.appended : NO_EPOCH;
    this.#epochs.set(keyOf(cursor), { served, appended: appended ?? kept });
  }

  #epochsOf(cursor: Position): Epochs {
    const { lastCommit } = this.#cluster;
    const known = this.#epochs.get(keyOf(cursor));
    if (known) return known;
    const followsCommit = lastCommit && formatPosition(lastCommit.next) === formatPosition(cursor);
    return { served: followsCommit ? lastCommit.leaderEpoch : NO_EPOCH, appended: NO_EPOCH };
  }
}

function keyOf({ topic, partition }: Position): string {
  return `${topic}:${partition}`;
}
