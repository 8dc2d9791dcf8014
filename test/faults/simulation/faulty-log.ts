import { Notifier } from '@berth/base';
import type { ConsumerMembership, Lease, Log, LogReader, LogWriter } from '@berth/transport';
import type { SimulatedBroker } from './broker.ts';
import { InjectedError } from './fault-injector.ts';
import { SESSION_TIMEOUT_MS, type SimulatedProcess } from './process.ts';

/** Returns the log as one process sees it. It shows every failure that the `Log` interface allows, and no others. */
export function faultyLog(broker: SimulatedBroker, process: SimulatedProcess): Log {
  const { log } = broker;
  const { injector } = process;
  const read = <Value>(work: () => Promise<Value>): Promise<Value> =>
    process.call(() =>
      injector.shouldInject('failed read') ? Promise.reject(new InjectedError('no answer')) : work(),
    );
  const readerOf = (reader: LogReader): LogReader => ({
    poll: (...args) => read(async () => (await reader.poll(...args)).map((slice) => broker.asFetched(slice))),
    close: () => reader.close(),
  });
  const writerOf = (writer: LogWriter): LogWriter => ({
    commit: (records) =>
      process.call(async () => {
        if (!injector.shouldInject('unknown commit')) return writer.commit(records);
        await process.writeWithUnknownOutcome(() => writer.commit(records));
        throw new InjectedError('the commit timed out');
      }),
    // Closing doesn't cancel a commit that is in flight. Only fencing by the next writer does.
    close: async () => {},
  });
  return {
    name: 'the simulated log',
    connect: () => read(() => log.connect()),
    endOffsets: (topic) => read(() => log.endOffsets(topic)),
    append: (records) =>
      process.call(async () => {
        if (!injector.shouldInject('unknown append')) return log.append(records);
        const written = records.slice(0, injector.rng.between(1, 2 * records.length));
        await process.writeWithUnknownOutcome(() => log.append(written));
        throw new InjectedError('the append timed out');
      }),
    reader: () => readerOf(log.reader()),
    writer: async () => writerOf(await read(() => log.writer())),
    joinGroup: (group, topic) => new FaultyMembership(() => log.joinGroup(group, topic), process),
    groupSize: (group) => read(() => log.groupSize(group)),
    close: async () => {},
  };
}

/** A group member that learns late that its group has dropped it. Until then it is a zombie. */
class FaultyMembership implements ConsumerMembership {
  readonly #join: () => ConsumerMembership;
  readonly #process: SimulatedProcess;
  readonly #rejoined: Notifier;
  #member: ConsumerMembership | undefined;
  #zombieMs = 0;

  constructor(join: () => ConsumerMembership, process: SimulatedProcess) {
    this.#join = join;
    this.#process = process;
    this.#rejoined = new Notifier(process.clock);
    this.#member = join();
    process.dropListeners.add(this.#dropFromGroup);
  }

  async lease(signal: AbortSignal): Promise<Lease> {
    for (;;) {
      await this.#rejoined.until(() => this.#member !== undefined, signal);
      const lease = await this.#process.call(async () =>
        this.#member?.lease(signal).catch(() => signal.throwIfAborted()),
      );
      if (lease) return this.#withDelayedLoss(lease);
    }
  }

  leave(): Promise<void> {
    return this.#process.call(async () => {
      this.#process.dropListeners.delete(this.#dropFromGroup);
      await this.#member?.leave();
    });
  }

  #withDelayedLoss(lease: Lease): Lease {
    const { clock, injector } = this.#process;
    const loss = new AbortController();
    const abortLater = (): unknown =>
      clock.after(this.#member ? injector.latencyMs() : this.#zombieMs, () => loss.abort());
    if (lease.lost.aborted) abortLater();
    else lease.lost.addEventListener('abort', abortLater);
    return { partitions: lease.partitions, lost: loss.signal };
  }

  readonly #dropFromGroup = (): void => {
    const { clock, injector, dropListeners } = this.#process;
    const member = this.#member;
    if (!member) return;
    this.#zombieMs = injector.rng.between(0, SESSION_TIMEOUT_MS);
    this.#member = undefined;
    void member.leave();
    clock.after(this.#zombieMs, () => {
      if (dropListeners.has(this.#dropFromGroup)) this.#member = this.#join();
      this.#rejoined.notify();
    });
  };
}
