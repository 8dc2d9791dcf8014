export interface LibvirtOptions {
  readonly host: string;
  /** This host's libvirt. */
  readonly uri: string;
  /** Another host's libvirt, with `{host}` in place of its name. */
  readonly peerUri: string;
  /** The address of this host that QEMU listens on for a migration, and that the source connects to. */
  readonly migrationAddress?: string;
  readonly imageFolders: readonly string[];
  /** For the disks that are in no pool, and for cloud-init seeds. */
  readonly diskFolder: string;
  /** The libvirt networks that a spec may name. The first is for a spec that names none. */
  readonly networks: readonly string[];
  readonly allowXml: boolean;
  /** Each pool's mount path, by the pool's name. */
  readonly pools: () => Promise<ReadonlyMap<string, string>>;
  /** Whether the reporter reports this child, such as `h1/numa0`. An adoption allocates only from those. */
  readonly hasProvider?: (name: string) => boolean;
  readonly sysfsRoot?: string;
}

export const LIBVIRT_DEFAULTS = {
  uri: 'qemu:///system',
  peerUri: 'qemu+ssh://{host}/system',
  imageFolders: ['/var/lib/berth/images'],
  diskFolder: '/var/lib/libvirt/images/berth',
  networks: ['default'],
  allowXml: false,
} satisfies Partial<LibvirtOptions>;
