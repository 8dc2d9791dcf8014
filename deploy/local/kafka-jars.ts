import { rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { formatLogTail } from './child-process.ts';
import { cachedInstall } from './install-cache.ts';
import { obtainProgram } from './programs.ts';

/** Versions 4.3.0 to 4.4.0 can leave a transaction open forever when a broker restarts (KAFKA-20734). */
const KAFKA_VERSION = '4.2.2';
const SLF4J_VERSION = '2.0.17';
const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
const DOWNLOAD_TIMEOUT_MS = 600_000;

// Unless slf4j-api is pinned, Maven picks 1.7, to which slf4j-simple does not bind.
const POM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>berth</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', KAFKA_VERSION)}
    ${dependency('org.slf4j', 'slf4j-api', SLF4J_VERSION)}
    ${dependency('org.slf4j', 'slf4j-simple', SLF4J_VERSION)}
  </dependencies>
</project>
`;

export interface KafkaInstallation {
  readonly java: string;
  readonly classPath: string;
}

/** Returns the Java command and class path that run Apache Kafka, installing them first if necessary. */
export async function obtainKafka(): Promise<KafkaInstallation> {
  const java = await obtainProgram('java');
  const directory = await cachedInstall(`kafka-${KAFKA_VERSION}`, (empty) => downloadJars(java, empty));
  return { java, classPath: join(directory, 'lib', '*') };
}

async function downloadJars(java: string, directory: string): Promise<void> {
  const maven = await obtainProgram('mvn');
  // Each install has its own Maven repository, because concurrent runs of Maven can't safely share one.
  const repository = join(directory, 'repository');
  await writeFile(join(directory, 'pom.xml'), POM);
  const { failed, all } = await execa(
    maven,
    ['--batch-mode', '--quiet', `-Dmaven.repo.local=${repository}`, '-DoutputDirectory=lib', COPY_DEPENDENCIES],
    {
      cwd: directory,
      env: { PATH: [dirname(java), process.env.PATH].join(delimiter) },
      timeout: DOWNLOAD_TIMEOUT_MS,
      all: true,
      lines: true,
      reject: false,
    },
  );
  if (failed) throw new Error(`Maven could not download Kafka ${KAFKA_VERSION}. ${formatLogTail(all)}`);
  await rm(repository, { recursive: true });
}

function dependency(group: string, artifact: string, version: string): string {
  return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
}
