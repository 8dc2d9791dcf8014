import type { Log, Reader, Writer } from '@berth/log';
import type { Broker } from './broker.ts';
import { FaultyMembership } from './faulty-membership.ts';
import type { Process } from './process.ts';
import { Injected } from './weather.ts';

/** One process's connection to the broker. It does all that the log's interface allows, and no more. */
export function faultyLog(broker: Broker, process: Process): Log {
  const { log } = broker;
  const { weather } = process;
  const read = <Answer>(work: () => Promise<Answer>): Promise<Answer> =>
    process.call(() => (weather.strikes('failed read') ? Promise.reject(new Injected('no answer')) : work()));
  const readerOf = (reader: Reader): Reader => ({
    poll: (...terms) => read(async () => (await reader.poll(...terms)).map((slice) => broker.serve(slice))),
    close: () => reader.close(),
  });
  const writerOf = (writer: Writer): Writer => ({
    commit: (records) =>
      process.call(async () => {
        if (!weather.strikes('unknown commit')) return writer.commit(records);
        await process.doubt(() => writer.commit(records));
        throw new Injected('the commit timed out');
      }),
    // Closing can't call back a commit that is on its way. Only the next writer's fence does.
    close: async () => {},
  });
  return {
    name: 'the simulated log',
    connect: () => read(() => log.connect()),
    ends: (topic) => read(() => log.ends(topic)),
    append: (records) =>
      process.call(async () => {
        if (!weather.strikes('unknown append')) return log.append(records);
        const landing = records.slice(0, weather.dice.between(1, 2 * records.length));
        await process.doubt(() => log.append(landing));
        throw new Injected('the append timed out');
      }),
    reader: () => readerOf(log.reader()),
    writer: async () => writerOf(await read(() => log.writer())),
    join: (group, topic) => new FaultyMembership(() => log.join(group, topic), process),
    close: async () => {},
  };
}
