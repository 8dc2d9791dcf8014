import { commandWithSettings, LISTEN_SETTINGS } from '@berth/base/settings';
import { addReporterOptions, parseSecondsFlag, type ReporterFlags } from '@berth/compute-reporter/settings';
import { type Command, Option } from 'commander';
import { LIBVIRT_DEFAULTS } from './libvirt/libvirt-options.ts';

const DRIVERS = ['libvirt', 'process', 'hooks'] as const;
export type DriverName = (typeof DRIVERS)[number];

/** The flags that `berth up` takes too. They have no environment variables. */
export interface DriverFlags {
  readonly stopSeconds: number;
  readonly removeUnknown?: boolean;
  readonly user?: string;
  readonly hooks?: string;
  readonly libvirtUri: string;
  readonly peerUri: string;
  readonly migrationAddress?: string;
  readonly images: readonly string[];
  readonly disks: string;
  readonly networks: readonly string[];
  readonly allowXml?: boolean;
}

export interface AgentFlags extends DriverFlags, ReporterFlags {
  readonly driver: DriverName;
  readonly adopt?: boolean;
  readonly stopAll?: boolean;
}

/** This service's flags and variables. They are not in main.ts, so that `berth --help` need not load the service. */
export function agentCommand(): Command {
  const command = commandWithSettings('agent', [
    'url',
    'token',
    'caFile',
    'machineId',
    'dataDir',
    'logLevel',
    ...LISTEN_SETTINGS,
  ])
    .description('report this machine, and run the instances that are placed on it')
    .addOption(driverOption(`--driver <${DRIVERS.join('|')}>`, 'what runs the instances').makeOptionMandatory())
    .option('--adopt', "enter the domains that already run here into the cell, and exit; needs an operator's token")
    .addOption(new Option('--stop-all', 'stop all instances here, keep their data, and exit').conflicts('adopt'));
  return addDriverOptions(addReporterOptions(command));
}

export function driverOption(flags: string, help: string): Option {
  return new Option(flags, help).choices(DRIVERS);
}

export function addDriverOptions(command: Command): Command {
  const { uri, peerUri, imageFolders, diskFolder, networks } = LIBVIRT_DEFAULTS;
  return command
    .optionsGroup('For every driver:')
    .option('--stop-seconds <seconds>', 'how long an instance may take to shut down', parseSecondsFlag, 30)
    .option('--remove-unknown', 'remove the instances that were started for another ledger or host name')
    .optionsGroup('For the process driver:')
    .option('--user <name>', "whom the commands run as; nobody if the agent is root, and else the agent's own user")
    .optionsGroup('For the hooks driver:')
    .option('--hooks <folder>', 'where the programs start, stop and list are, and perhaps move, resize and clean')
    .optionsGroup('For the libvirt driver:')
    .option('--libvirt-uri <uri>', "this host's libvirt", uri)
    .option('--peer-uri <uri>', "another host's libvirt, for live migration", peerUri)
    .option('--migration-address <address>', 'the address at which other hosts send guests to this one')
    .option('--images <folder,...>', 'where the images are that a spec may name', listAfter(imageFolders), imageFolders)
    .option('--disks <folder>', 'where the disks go that are in no pool', diskFolder)
    .option(
      '--networks <name,...>',
      'the networks that a spec may name; the first by default',
      listAfter(networks),
      networks,
    )
    .option('--allow-xml', "accept a caller's own domain XML");
}

/** The flag may be repeated, and its first use replaces the default. */
function listAfter(defaults: readonly string[]): (text: string, previous: readonly string[]) => readonly string[] {
  return (text, previous) => [...(previous === defaults ? [] : previous), ...text.split(',').filter(Boolean)];
}
