import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import { cachedInstall } from './install-cache.ts';

const MIN_JAVA_VERSION = 17;
const INSTALL_TIMEOUT_MS = 600_000;
const DEBIAN_POSTGRESQL = '/usr/lib/postgresql';

interface Program {
  readonly title: string;
  /** The conda-forge package, if there is one. */
  readonly conda?: string;
  readonly debian: string;
  readonly homebrew?: string;
  readonly isSuitable?: (path: string) => Promise<boolean>;
  /** Where the program's package installs it, if that is not on PATH. */
  readonly extraDirectories?: () => string[];
}

const PROGRAMS = {
  java: {
    title: `Java ${MIN_JAVA_VERSION} or later`,
    conda: `openjdk>=${MIN_JAVA_VERSION}`,
    debian: 'default-jdk-headless',
    homebrew: 'openjdk',
    isSuitable: isRecentJava,
  },
  chromium: { title: 'Chromium', debian: 'chromium', homebrew: 'chromium' },
  mvn: { title: 'Maven', conda: 'maven', debian: 'maven', homebrew: 'maven' },
  'redis-server': { title: 'Redis', conda: 'redis-server', debian: 'redis-server', homebrew: 'redis' },
  openssl: { title: 'OpenSSL', conda: 'openssl', debian: 'openssl', homebrew: 'openssl' },
  kcat: { title: 'kcat', conda: 'kafkacat', debian: 'kcat', homebrew: 'kcat' },
  setpriv: { title: 'util-linux, on Linux', debian: 'util-linux', homebrew: 'util-linux' },
  promtool: { title: 'promtool', debian: 'prometheus', homebrew: 'prometheus' },
  postgres: {
    title: 'PostgreSQL',
    conda: 'postgresql',
    debian: 'postgresql',
    homebrew: 'postgresql',
    extraDirectories: debianPostgresqlDirectories,
  },
  libvirtd: {
    title: 'libvirt',
    debian: 'libvirt-daemon libvirt-daemon-driver-qemu',
    extraDirectories: () => ['/usr/sbin'],
  },
  virsh: { title: 'virsh', debian: 'libvirt-clients' },
  'qemu-system-x86_64': { title: 'QEMU', debian: 'qemu-system-x86' },
  'qemu-img': { title: 'qemu-img', debian: 'qemu-utils' },
  genisoimage: { title: 'genisoimage', debian: 'genisoimage' },
  mcopy: { title: 'mtools', debian: 'mtools' },
  syslinux: { title: 'SYSLINUX', debian: 'syslinux' },
} satisfies Record<string, Program>;

/**
 * Returns the path of a program, from PATH or else installed from conda-forge. If neither has it, the error says what
 * to install.
 */
export async function obtainProgram(name: keyof typeof PROGRAMS): Promise<string> {
  const program: Program = PROGRAMS[name];
  const found = findOnPath(name, program.extraDirectories?.());
  if (found !== undefined && (await (program.isSuitable?.(found) ?? true))) return found;
  const { title, conda, debian, homebrew } = program;
  const brew = homebrew ? ` or "brew install ${homebrew}"` : '';
  const advice = `Install ${title} ("apt-get install ${debian}"${brew}). It is not on PATH`;
  if (conda === undefined) throw new Error(`${advice}.`);
  try {
    const directory = await cachedInstall(name, (empty) => installFromConda(conda, join(empty, 'conda')));
    return join(directory, 'conda', 'bin', name);
  } catch (cause) {
    throw new Error(`${advice} and could not be fetched from conda-forge: ${(cause as Error).message}`);
  }
}

export async function installFromConda(specification: string, prefix: string): Promise<void> {
  const micromamba = findOnPath('micromamba');
  if (micromamba === undefined) throw new Error('micromamba is not on PATH either.');
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
  await execa(micromamba, ['create', ...options, specification], { timeout: INSTALL_TIMEOUT_MS });
}

function findOnPath(name: string, extraDirectories: readonly string[] = []): string | undefined {
  const directories = [...(process.env.PATH?.split(delimiter) ?? []), ...extraDirectories];
  return directories.map((directory) => resolve(directory, name)).find(existsSync);
}

/** Newest first. */
function debianPostgresqlDirectories(): string[] {
  const versions = existsSync(DEBIAN_POSTGRESQL) ? readdirSync(DEBIAN_POSTGRESQL) : [];
  return versions
    .sort((left, right) => Number(right) - Number(left))
    .map((version) => join(DEBIAN_POSTGRESQL, version, 'bin'));
}

async function isRecentJava(path: string): Promise<boolean> {
  const { stderr } = await execa(path, ['-version'], { reject: false });
  return Number(/version "(\d+)/.exec(stderr)?.[1]) >= MIN_JAVA_VERSION;
}
