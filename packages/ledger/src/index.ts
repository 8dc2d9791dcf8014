// The ledger's record format, the state that it adds up to, and the reader that follows it.
// placement-state and the schedulers both keep their picture of the cell with it.
export { Books } from './books.ts';
export { type Bookmark, Follower, Overtaken } from './follower.ts';
export { decodeValue, encodeValue, ledgerRecord } from './records.ts';
export {
  canOpen,
  isSettled,
  MOST_OPEN_BATCHES,
  MOST_OPEN_REQUESTS,
  openBatch,
  withOpened,
  withSettled,
} from './window.ts';
