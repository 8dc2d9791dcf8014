// A process that commits until it is killed. Each commit sets two keys to the commit's number, and then prints that
// number.
import { systemClock } from '@berth/base';
import { record } from '../testing/records.fixture.ts';
import { openLedgerStore } from './lmdb-store.ts';
import { MemoryLog } from './memory-log.ts';

const log = new MemoryLog({ clock: systemClock, store: await openLedgerStore(String(process.argv[2])) });
const writer = await log.writer();
for (let count = 1; ; count++) {
  const value = String(count);
  await writer.commit([record('ledger', value, 'left'), record('results', value), record('ledger', value, 'right')]);
  console.log(value);
}
