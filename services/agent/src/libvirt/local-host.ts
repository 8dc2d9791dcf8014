import type { Context } from '@berth/base';
import type { LibvirtOptions } from './libvirt-options.ts';
import type { Storage } from './storage.ts';
import type { Virsh } from './virsh.ts';

/** What one call to the driver works with. */
export interface LocalHost {
  readonly options: LibvirtOptions;
  readonly virsh: Virsh;
  readonly storage: Storage;
  readonly context: Context;
}
