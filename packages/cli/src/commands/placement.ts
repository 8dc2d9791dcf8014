// The commands that move a site from OpenStack Placement into Berth, and back.
import { formatCount } from '@berth/api';
import { FatalError } from '@berth/base';
import { exportPlacement, importPlacement, PlacementError, takeOverPlacement } from '@berth/openstack';
import { print, printError, printJson } from '../output/terminal.ts';

export async function importFromPlacement(url: string, { takeOver }: { takeOver?: boolean }): Promise<void> {
  const convert = takeOver ? takeOverPlacement : importPlacement;
  const { messages, notes } = await convert({ url, token: openStackToken() }).catch(asFatal);
  for (const message of messages) printJson(message);
  for (const note of notes) printError(note);
}

export async function exportToPlacement(from: string, to: string, berthToken: string | undefined): Promise<void> {
  const token = openStackToken();
  const source = { url: from, token: berthToken ?? token };
  const { providers, consumers, generationSql, notes } = await exportPlacement(source, { url: to, token }).catch(
    asFatal,
  );
  for (const statement of generationSql) print(statement);
  for (const note of notes) printError(note);
  printError(
    `copied ${formatCount(providers, 'provider')} and ${formatCount(consumers, 'consumer')}; ` +
      "run the printed SQL on Placement's database, or else restart the services that cache generations",
  );
}

/** The token has no flag, because any user of the machine could read a flag in the process list. */
function openStackToken(): string {
  const token = process.env.OS_AUTH_TOKEN || process.env.OS_TOKEN;
  if (token) return token;
  throw new FatalError('set OS_AUTH_TOKEN, for example to the output of: openstack token issue -f value -c id');
}

function asFatal(error: unknown): never {
  throw error instanceof PlacementError ? new FatalError(error.message) : error;
}
