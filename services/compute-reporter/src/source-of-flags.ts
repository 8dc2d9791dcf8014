import { FileError, readMessageFile } from '@berth/base/files';
import { localMachineSource } from './machine/local-machine.ts';
import { providerFileSource, type ReportSource } from './reports/source.ts';
import type { ReporterFlags } from './settings.ts';

/** `capabilities` are added to those of this machine. */
export function sourceOf(flags: ReporterFlags, machineId?: string, capabilities?: readonly string[]): ReportSource {
  const { name, settings, file, providers = file } = flags;
  if (providers !== undefined) return providerFileSource(() => readMessageFile(providers));
  return localMachineSource({
    name,
    machineId,
    capabilities,
    settings: settings === undefined ? undefined : () => readSettingsFile(settings),
  });
}

async function readSettingsFile(path: string): Promise<unknown> {
  const [first, second] = await readMessageFile(path);
  // A file is briefly empty while it is rewritten. Reading that as "no settings" would release the reserved capacity.
  if (!first) throw new FileError(path, 'holds no settings; write {} to have none');
  if (second) throw new FileError(second.where, 'a settings file holds one object');
  return first.value;
}
