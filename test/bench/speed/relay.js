// The baseline: Berth's topics, hops, record sizes and transaction through kafkajs, without any scheduling.
// Usage: relay.js scheduler|placement-state BROKERS CELL
import { connect } from 'node:net';
import kafkajs from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

const [role, brokers, cell] = process.argv.slice(2);
const HOST = 'host-1234';
/** kafkajs's send is quadratic in the records for one partition. */
const SEND_RECORDS = 1500;

// Without this patch, kafkajs keeps a 1 ms timer running on every idle connection.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this);
};

const retry = { initialRetryTime: 2, maxRetryTime: 250, retries: 50 };
const kafka = new kafkajs.Kafka({
  brokers: brokers.split(','),
  logLevel: kafkajs.logLevel.ERROR,
  connectionTimeout: 3000,
  retry,
  socketFactory: ({ host, port, onConnect }) => connect({ host, port }, onConnect).setNoDelay(true),
});
const producer = kafka.producer({
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  allowAutoTopicCreation: false,
  idempotent: true,
  transactionalId: role === 'scheduler' ? undefined : `${cell}.relay`,
  retry,
});
const record = (key, value) => ({ key, value: value && JSON.stringify(value) });
let [sequence, claims] = [0, 0];

function claimFor({ offset, value }, partition) {
  const request = JSON.parse(value);
  const { id, workload, resources } = request;
  const source = { partition, from: Number(offset), offset: Number(offset) };
  const placements = resources && [{ instance: 0, host: HOST, allocations: { [HOST]: resources } }];
  const type = placements ? 'claim' : 'referral';
  return record(workload, { type, placements, v: 1, id, workload, source, request, by: '167dhc9bvdh' });
}

async function sendClaims(batches) {
  const messages = batches.flatMap(({ messages, partition }) => messages.map((each) => claimFor(each, partition)));
  for (let start = 0; start < messages.length; start += SEND_RECORDS)
    await producer.send({
      topic: `${cell}.claims`,
      acks: -1,
      messages: messages.slice(start, start + SEND_RECORDS),
    });
}

function settle({ id, workload, source, request, placements }, time) {
  const place = placements && { claim: `c${++claims}`, ...placements[0] };
  const { resources, capabilities } = request;
  const outcome = place ? { status: 'placed', placements: [place] } : { status: 'released', instances: [0] };
  const position = `requests:${source.partition}:${source.offset}`;
  const definition = { resources, capabilities };
  return {
    result: record(workload, { type: 'result', id, workload, ...outcome, position, sequence }),
    entities: [
      record(
        `["workload","${workload}"]`,
        place ? { v: 1, type: 'workload', workload, id, arrival: claims, definition } : null,
      ),
      record(
        `["instance","${workload}",0]`,
        place ? { v: 1, type: 'instance', workload, ...place, claimedAt: time, state: 'starting' } : null,
      ),
    ],
  };
}

async function commitClaims(batches) {
  const time = Date.now();
  const settled = batches.flatMap(({ messages }) => messages.map(({ value }) => settle(JSON.parse(value), time)));
  const transaction = await producer.transaction();
  const receipts = settled.map(() => 'UqYPowyxAsw4etbcmfls85be');
  const closing = [
    record(`["receipts",${++sequence}]`, { v: 1, type: 'receipts', sequence, time, receipts }),
    record('["commit"]', {
      v: 1,
      type: 'commit',
      sequence,
      time,
      positions: { claims: batches.at(-1).lastOffset() },
    }),
  ];
  for (let start = 0; start < settled.length; start += SEND_RECORDS / 2) {
    const some = settled.slice(start, start + SEND_RECORDS / 2);
    const isLast = start + some.length === settled.length;
    const topicMessages = [
      { topic: `${cell}.results`, messages: some.map(({ result }) => result) },
      {
        topic: `${cell}.ledger`,
        messages: [...some.flatMap(({ entities }) => entities), ...(isLast ? closing : [])],
      },
    ];
    await transaction.sendBatch({ acks: -1, topicMessages });
  }
  await transaction.commit();
}

// The next fetch overlaps the send, and all batches that arrive meanwhile are sent together.
const forward = role === 'scheduler' ? sendClaims : commitClaims;
const waiting = [];
let isForwarding = false;
async function drain() {
  while (waiting.length > 0) await forward(waiting.splice(0));
  isForwarding = false;
}

const consumer = kafka.consumer({
  groupId: `${cell}.relay-${role}`,
  maxWaitTimeInMs: 1000,
  allowAutoTopicCreation: false,
  retry,
});
consumer.on(consumer.events.GROUP_JOIN, () => console.log('ready'));
await Promise.all([producer.connect(), consumer.connect()]);
await consumer.subscribe({
  topic: `${cell}.${role === 'scheduler' ? 'requests' : 'claims'}`,
  fromBeginning: true,
});
await consumer.run({
  autoCommit: false,
  async eachBatch({ batch }) {
    waiting.push(batch);
    if (!isForwarding) setImmediate(drain);
    isForwarding = true;
  },
});
