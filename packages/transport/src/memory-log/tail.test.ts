import { systemClock } from '@berth/base';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TopicTail } from '../log/tail.ts';
import { LogTruncated } from '../log/truncation.ts';
import { at, record, values } from '../testing/records.fixture.ts';
import { MemoryLog } from './memory-log.ts';

test('a tail goes back to the first offset that the log has lost and used again', async () => {
  const log = new MemoryLog({ clock: systemClock });
  await log.append(['kept', 'new', 'newer'].map((value) => record('results', value)));
  const reader = log.reader();
  vi.spyOn(reader, 'poll').mockRejectedValueOnce(new LogTruncated('cell.results', at('results', 1)));
  vi.spyOn(log, 'reader').mockReturnValue(reader);
  const [seen, stop] = [[], new AbortController()];
  const context = { clock: systemClock, random: Math.random, logger: pino({ enabled: false }), signal: stop.signal };
  const onSlices = (slices) => void seen.push(...slices.flatMap(({ records }) => values(records)));
  const running = new TopicTail({ log, topic: 'results', onSlices }, context).run().catch(() => {});
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await expect.poll(() => seen).toEqual(['new', 'newer']);
});
