import type { TestProject } from 'vitest/node';
import { obtainKafka } from '../../deploy/local/kafka-jars.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { prepareParent } from '../../services/agent/src/process/cgroups.ts';
import { orSkipTests, reportSkippedTests } from '../setup/skipped-tests.ts';
import { obtainLinuxGuest } from './libvirt/linux-guest.fixture.ts';
import { obtainServers } from './shared-servers.ts';

const LIBVIRT_PROGRAMS = ['libvirtd', 'virsh', 'qemu-system-x86_64', 'qemu-img', 'genisoimage'] as const;

const cleanUps: Array<() => Promise<unknown>> = [];

export async function setup(project: TestProject): Promise<void> {
  const servers = await orSkipTests(
    'Kafka and Redis (to use yours, set BERTH_KAFKA_BROKERS and BERTH_REDIS_URL; or start Docker)',
    obtainServers((cleanUp) => cleanUps.unshift(cleanUp)),
  );
  project.provide('provisions', {
    servers,
    kcat: await orSkipTests('kcat', obtainProgram('kcat')),
    promtool: await orSkipTests('promtool', obtainProgram('promtool')),
    openssl: Boolean(await orSkipTests('certificates', obtainProgram('openssl'))),
    localKafka: Boolean(await orSkipTests('a Kafka of their own', obtainKafka())),
    localRedis: Boolean(await orSkipTests('a Redis of their own', obtainProgram('redis-server'))),
    linux: Boolean(await orSkipTests('Linux', obtainProgram('setpriv'))),
    cgroup: await orSkipTests('cgroups, which take root', prepareParent()),
    libvirt: Boolean(await orSkipTests('libvirt', Promise.all(LIBVIRT_PROGRAMS.map(obtainProgram)))),
    linuxGuest: await orSkipTests('a Linux guest', obtainLinuxGuest()),
  });
}

export async function teardown(): Promise<void> {
  for (const cleanUp of cleanUps) await cleanUp();
  reportSkippedTests();
}
