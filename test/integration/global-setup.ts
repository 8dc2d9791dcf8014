import type { TestProject } from 'vitest/node';
import { obtainKafka } from '../../deploy/local/kafka-jars.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { orLeaveOut, tellOmissions } from '../omissions.ts';
import { obtainServers } from './shared-servers.ts';

const cleanUps: Array<() => Promise<unknown>> = [];

export async function setup(project: TestProject): Promise<void> {
  const servers = await orLeaveOut(
    'Kafka and Redis (to use yours, set BERTH_KAFKA_BROKERS and BERTH_REDIS_URL; or start Docker)',
    obtainServers((cleanUp) => cleanUps.unshift(cleanUp)),
  );
  project.provide('provisions', {
    servers,
    kcat: await orLeaveOut('kcat', obtainProgram('kcat')),
    promtool: await orLeaveOut('promtool', obtainProgram('promtool')),
    openssl: Boolean(await orLeaveOut('certificates', obtainProgram('openssl'))),
    localKafka: Boolean(await orLeaveOut('a Kafka of their own', obtainKafka())),
    localRedis: Boolean(await orLeaveOut('a Redis of their own', obtainProgram('redis-server'))),
  });
}

export async function teardown(): Promise<void> {
  for (const cleanUp of cleanUps) await cleanUp();
  tellOmissions();
}
