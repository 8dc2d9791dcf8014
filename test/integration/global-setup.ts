import type { TestProject } from 'vitest/node';
import { obtainKafka } from '../../deploy/local/kafka-jars.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { obtainServers } from './shared-servers.ts';

const RULE = '!'.repeat(100);

const cleanUps: Array<() => Promise<unknown>> = [];
const omissions: string[] = [];

export async function setup(project: TestProject): Promise<void> {
  const servers = await orLeaveOut(
    'Kafka and Redis (to use yours, set BERTH_KAFKA_BROKERS and BERTH_REDIS_URL; or start Docker)',
    obtainServers((cleanUp) => cleanUps.unshift(cleanUp)),
  );
  project.provide('provisions', {
    servers,
    kcat: await orLeaveOut('kcat', obtainProgram('kcat')),
    openssl: Boolean(await orLeaveOut('certificates', obtainProgram('openssl'))),
    localKafka: Boolean(await orLeaveOut('a Kafka of their own', obtainKafka())),
    localRedis: Boolean(await orLeaveOut('a Redis of their own', obtainProgram('redis-server'))),
  });
}

/** Vitest calls this after its summary, so what was left out is the last thing on the screen. */
export async function teardown(): Promise<void> {
  for (const cleanUp of cleanUps) await cleanUp();
  if (omissions.length > 0) console.error([RULE, ...omissions, RULE].join('\n\n'));
}

async function orLeaveOut<T>(need: string, obtaining: Promise<T>): Promise<T | undefined> {
  try {
    return await obtaining;
  } catch (error) {
    if (process.env.BERTH_REQUIRE_SERVERS === '1') throw error;
    omissions.push(`NOT RUN: the integration tests that need ${need}.\n${(error as Error).message}`);
    return undefined;
  }
}
