import { randomUUID } from 'node:crypto';
import { isObject, type Result, topicOf } from '@berth/contracts';
import type { GatewayAddress } from './addresses.ts';
import type { CallOptions, Calls } from './calls.ts';
import { BerthError } from './errors.ts';
import type { EventOptions } from './events.ts';
import type {
  Batch,
  Boot,
  Command,
  Message,
  MoveRequest,
  Rebalance,
  Release,
  Report,
  Resize,
  Update,
} from './messages.ts';
import { Reads } from './reads.ts';
import { openStream, type Stream } from './stream.ts';
import type { Transport } from './transport.ts';

/** A cell, as `connect` gives it. A message resolves to its result, even if that is `refused` or `invalid`. */
export class Berth extends Reads {
  readonly #transport: Transport;
  readonly #calls: Calls;

  constructor(transport: Transport, gateway: GatewayAddress | undefined, calls: Calls) {
    super(gateway, calls);
    this.#transport = transport;
    this.#calls = calls;
  }

  boot(boot: Boot, options?: CallOptions): Promise<Result> {
    return this.send({ ...boot, type: 'boot' }, options);
  }

  release(release: Release, options?: CallOptions): Promise<Result> {
    return this.send({ ...release, type: 'release' }, options);
  }

  resize(resize: Resize, options?: CallOptions): Promise<Result> {
    return this.send({ ...resize, type: 'resize' }, options);
  }

  update(update: Update, options?: CallOptions): Promise<Result> {
    return this.send({ ...update, type: 'update' }, options);
  }

  move(move: MoveRequest, options?: CallOptions): Promise<Result> {
    return this.send({ ...move, type: 'move' }, options);
  }

  rebalance(rebalance: Rebalance = {}, options?: CallOptions): Promise<Result> {
    return this.send({ ...rebalance, type: 'rebalance' }, options);
  }

  /** Boots that are decided together. Their results are in `boots`. */
  batch(batch: Batch, options?: CallOptions): Promise<Result> {
    return this.send({ ...batch, type: 'batch' }, options);
  }

  command(command: Command, options?: CallOptions): Promise<Result> {
    return this.send(command, options);
  }

  report(report: Report, options?: CallOptions): Promise<Result> {
    return this.send(report, options);
  }

  /** Any message. One without an id gets one, and keeps it through its retries. */
  async send(message: Message, options?: CallOptions): Promise<Result> {
    if (!isObject(message)) throw new BerthError('invalid', 'a message must be one object');
    const { id = randomUUID() } = message;
    const identified = { ...message, id };
    const attempt = (signal: AbortSignal): Promise<Result> => this.#transport.send(identified, signal);
    return this.#calls.make({ attempt, repeatable: isRepeatable(message), id }, options);
  }

  /**
   * Every result from now on, to any caller, with later news such as evictions. On Kafka it outlasts outages and
   * misses nothing. Over HTTP it throws NoAnswer when the connection breaks.
   */
  results(options: EventOptions = {}): Stream<Result> {
    return openStream((signal) => this.#transport.results(signal, options), this.#calls, options);
  }

  /** Ends every call and loop in progress. */
  close(): Promise<void> {
    this.#calls.close();
    return this.#transport.close();
  }
}

/**
 * A cell remembers the ids of requests, and a report that names a claim does nothing a second time. A late copy of
 * any other message could undo a later one.
 */
function isRepeatable(message: Message): boolean {
  return topicOf(message) === 'requests' || ('claim' in message && message.claim !== undefined);
}
