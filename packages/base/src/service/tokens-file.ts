import { FileError } from '../files/file-message.ts';
import { readMessageFile } from '../files/message-file.ts';
import { FatalError } from '../runtime/retry.ts';
import { Tokens } from './auth/tokens.ts';
import type { Settings } from './settings.ts';

/** Reads the tokens file, if one is set. No error quotes its content. */
export async function readTokens(settings: Settings): Promise<Tokens | undefined> {
  const path = settings.get('tokensFile');
  if (path === undefined) return undefined;
  const entries = await readMessageFile(path).catch((error: unknown) => {
    if (!(error instanceof FileError)) throw error;
    // A parser's message may quote the line, and so a token.
    throw new FatalError(
      error.where === path ? error.message : `${error.where}: not valid YAML or JSON, or not a list`,
    );
  });
  if (entries.length === 0) throw new FatalError(`${path}: holds no tokens, so nobody could be let in`);
  return new Tokens(entries);
}
