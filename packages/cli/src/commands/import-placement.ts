import { importPlacement, PlacementError } from '@berth/openstack';
import { FatalError } from '@berth/runtime';
import { printError, printJson } from '../terminal.ts';

export async function importFromPlacement(url: string): Promise<void> {
  // Never a flag, which any user of the machine could read in the process list.
  const token = process.env.OS_AUTH_TOKEN || process.env.OS_TOKEN;
  if (!token)
    throw new FatalError(
      'set OS_AUTH_TOKEN, for example to the output of: openstack token issue -f value -c id',
    );
  const { messages, notes } = await importPlacement({ url, token }).catch((error: unknown) => {
    throw error instanceof PlacementError ? new FatalError(error.message) : error;
  });
  for (const message of messages) printJson(message);
  for (const note of notes) printError(note);
}
