import { Tokens } from '@berth/access';
import { FatalError } from '@berth/runtime';
import { FileError, readMessageFile } from '@berth/simulator';
import type { Settings } from './settings.ts';

export async function readTokens(settings: Settings): Promise<Tokens | undefined> {
  const path = settings.get('tokensFile');
  if (path === undefined) return undefined;
  const entries = await readMessageFile(path).catch((error: unknown) => {
    if (!(error instanceof FileError)) throw error;
    // What a parser says about a line may quote it.
    throw new FatalError(
      error.where === path ? error.message : `${error.where}: not valid YAML or JSON, or not a list`,
    );
  });
  if (entries.length === 0) throw new FatalError(`${path}: holds no tokens, so nobody could be let in`);
  return new Tokens(entries);
}
