// `npm run stack`: Berth's services as separate processes, on a throwaway Kafka and Redis.

import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pretty from 'pino-pretty';
import { formatLogTail, type SupervisedProcess } from './child-process.ts';
import { startKafka } from './kafka.ts';
import { freePort, LOOPBACK } from './loopback.ts';
import { startRedis } from './redis.ts';
import { parseLogLine, startService } from './service-process.ts';

const SERVICES = ['placement-state', 'scheduler', 'gateway', 'compute-reporter'];
const DEFAULT_PORTS = { kafka: 9092, redis: 6379, gateway: 7420 };

type Variables = Record<string, string>;

const prettify = pretty.prettyFactory({ singleLine: true, ignore: 'pid,hostname' });
const ending = new AbortController();
const ended = once(ending.signal, 'abort');
const servers: SupervisedProcess[] = [];
const services: SupervisedProcess[] = [];

/** Starts the shutdown. Only the first failure is printed, because later ones are its consequences. */
function end(failure?: string): void {
  if (ending.signal.aborted) return;
  ending.abort();
  if (failure === undefined) return;
  console.error(failure);
  process.exitCode = 1;
}

function supervise<T extends SupervisedProcess>(started: T, group: SupervisedProcess[]): T {
  group.push(started);
  started.exited.then((code) => end(`${started.name} exited with code ${code}. ${formatLogTail(started.lines)}`));
  return started;
}

async function startServers(directory: string): Promise<Variables> {
  console.log('Starting Redis and Kafka');
  const redisOptions = { directory: join(directory, 'redis'), port: await freePort(DEFAULT_PORTS.redis) };
  const redis = supervise(await startRedis(redisOptions), servers);
  ending.signal.throwIfAborted();
  const kafkaOptions = { directory: join(directory, 'kafka'), port: await freePort(DEFAULT_PORTS.kafka) };
  const kafka = supervise(await startKafka(kafkaOptions), servers);
  return { BERTH_KAFKA_BROKERS: kafka.brokers.join(','), BERTH_REDIS_URL: redis.url };
}

function startShowingLog(name: string, variables: Variables): Promise<void> {
  const onLine = (line: string): void => void process.stdout.write(prettify({ ...parseLogLine(line), name }));
  return supervise(startService([name], { variables, onLine }), services).ready;
}

async function serve(directory: string): Promise<void> {
  const variables = await startServers(directory);
  const port = String(await freePort(DEFAULT_PORTS.gateway));
  ending.signal.throwIfAborted();
  const starts = SERVICES.map((name) =>
    startShowingLog(
      name,
      name === 'gateway' ? { ...variables, BERTH_PORT: port, BERTH_DATA_DIR: directory } : variables,
    ),
  );
  await Promise.race([Promise.all(starts), ended]);
  ending.signal.throwIfAborted();
  console.log(instructions({ ...variables, BERTH_URL: `http://${LOOPBACK}:${port}` }));
  await ended;
}

function instructions(variables: Variables): string {
  const exports = Object.entries(variables).map(([name, value]) => `  export ${name}=${value}`);
  return `
Berth is ready, with this machine as its only host. In another terminal:

${exports.join('\n')}
  curl $BERTH_URL/v1/providers
  echo '[{type: boot, workload: web, resources: {VCPU: 1}}]' | node dist/berth.js send -

Ctrl-C stops everything and removes its data.
`;
}

async function stopAll(): Promise<void> {
  console.log('Stopping');
  await Promise.all(services.map((service) => service.stop()));
  // The servers' data is about to be removed, so they need no clean shutdown.
  await Promise.all(servers.map((server) => server.stop('SIGKILL')));
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => end());
// A closed terminal or pipe must not interrupt the clean-up.
process.stdout.on('error', () => end());
const directory = await mkdtemp(join(tmpdir(), 'berth-stack-'));
await serve(directory).catch((error: Error) => end(error.message));
await stopAll();
await rm(directory, { recursive: true, force: true });
