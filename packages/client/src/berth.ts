import { randomUUID } from 'node:crypto';
import { isObject, type Result, topicOf } from '@berth/api';
import type { CallOptions, CallRunner } from './calls/call-runner.ts';
import { BerthError } from './calls/errors.ts';
import { openStream, type Stream } from './calls/stream.ts';
import type { EventOptions } from './http/events.ts';
import type * as messages from './messages.ts';
import { GatewayReads } from './reads.ts';
import type { GatewayAddress, Transport } from './transport/transport.ts';

/** The client that `connect` returns. Each message resolves to its result, even if that is `refused` or `invalid`. */
export class Berth extends GatewayReads {
  readonly #transport: Transport;
  readonly #calls: CallRunner;

  constructor(transport: Transport, gateway: GatewayAddress | undefined, calls: CallRunner) {
    super(gateway, calls);
    this.#transport = transport;
    this.#calls = calls;
  }

  boot(boot: messages.Boot, options?: CallOptions): Promise<Result> {
    return this.send({ ...boot, type: 'boot' }, options);
  }

  release(release: messages.Release, options?: CallOptions): Promise<Result> {
    return this.send({ ...release, type: 'release' }, options);
  }

  resize(resize: messages.Resize, options?: CallOptions): Promise<Result> {
    return this.send({ ...resize, type: 'resize' }, options);
  }

  update(update: messages.Update, options?: CallOptions): Promise<Result> {
    return this.send({ ...update, type: 'update' }, options);
  }

  move(move: messages.MoveRequest, options?: CallOptions): Promise<Result> {
    return this.send({ ...move, type: 'move' }, options);
  }

  rebalance(rebalance: messages.Rebalance = {}, options?: CallOptions): Promise<Result> {
    return this.send({ ...rebalance, type: 'rebalance' }, options);
  }

  /** The moves that are under way finish. Without a `tenant`, it cancels every rebalance. */
  cancelRebalance(cancel: messages.CancelRebalance = {}, options?: CallOptions): Promise<Result> {
    return this.send({ ...cancel, type: 'rebalance.cancel' }, options);
  }

  /** Sends boots that are scheduled together. Their results are in the result's `boots`. */
  batch(batch: messages.Batch, options?: CallOptions): Promise<Result> {
    return this.send({ ...batch, type: 'batch' }, options);
  }

  command(command: messages.Command, options?: CallOptions): Promise<Result> {
    return this.send(command, options);
  }

  report(report: messages.Report, options?: CallOptions): Promise<Result> {
    return this.send(report, options);
  }

  /** Sends any message. A message without an id is given one, which stays the same across retries. */
  async send(message: messages.Message, options?: CallOptions): Promise<Result> {
    if (!isObject(message)) throw new BerthError('invalid', 'a message must be one object');
    const { id = randomUUID() } = message;
    const identified = { ...message, id };
    const attempt = (signal: AbortSignal): Promise<Result> => this.#transport.send(identified, signal);
    return this.#calls.run({ attempt, repeatable: isRepeatable(message), id }, options);
  }

  /**
   * Streams every caller's results from now on, including notifications such as evictions. The stream survives
   * outages and misses nothing. Over HTTP it throws NoAnswer if an outage lasts longer than `resumeMs`.
   */
  results(options: EventOptions = {}): Stream<Result> {
    return openStream((signal) => this.#transport.results(signal, options), this.#calls, options);
  }

  /** Ends every call and stream in progress. */
  close(): Promise<void> {
    this.#calls.close();
    return this.#transport.close();
  }
}

/**
 * Whether a duplicate of the message is harmless. A cell deduplicates requests and commands by id, and a report that
 * names a claim id is idempotent. A late duplicate of any other report could undo a later message.
 */
function isRepeatable(message: messages.Message): boolean {
  return topicOf(message) !== 'reports' || ('claim' in message && message.claim !== undefined);
}
