import type { Driver } from '../driver/driver.ts';
import type { LibvirtOptions } from './libvirt-options.ts';

export type { LibvirtOptions };

const unwritten = (): Promise<never> => Promise.reject(new Error('the libvirt driver is not written yet'));

export class LibvirtDriver implements Driver {
  constructor(readonly options: LibvirtOptions) {}

  list: Driver['list'] = unwritten;
  watch: Driver['watch'] = unwritten;
  start: Driver['start'] = unwritten;
  update: Driver['update'] = unwritten;
  stop: Driver['stop'] = unwritten;
}
