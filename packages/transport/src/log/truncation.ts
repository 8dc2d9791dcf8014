import type { Position } from '@berth/api';
import { FatalError } from '@berth/base';

/**
 * The log has lost records that a reader had already read, and will use their offsets again. It is fatal to a caller
 * that doesn't catch it. One that does must drop what it took from those records, and may then read on from `from`.
 */
export class LogTruncated extends FatalError {
  /** The first position that is known to be lost. */
  readonly from: Position;

  constructor(topicName: string, from: Position) {
    super(
      `Kafka has lost the records of ${topicName}:${from.partition} from offset ${from.offset} on, which were ` +
        'already read; an unclean leader election does that, and so does a power cut without replicas',
    );
    this.from = from;
  }
}
