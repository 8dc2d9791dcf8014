import { FatalError } from '@berth/base';
import { importPlacement, PlacementError } from '@berth/openstack';
import { printError, printJson } from '../output/terminal.ts';

export async function importFromPlacement(url: string): Promise<void> {
  // The token has no flag, because any user of the machine could read a flag in the process list.
  const token = process.env.OS_AUTH_TOKEN || process.env.OS_TOKEN;
  if (!token)
    throw new FatalError('set OS_AUTH_TOKEN, for example to the output of: openstack token issue -f value -c id');
  const { messages, notes } = await importPlacement({ url, token }).catch((error: unknown) => {
    throw error instanceof PlacementError ? new FatalError(error.message) : error;
  });
  for (const message of messages) printJson(message);
  for (const note of notes) printError(note);
}
