import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { FileError, type FileMessage } from './file-message.ts';
import { isJsonLines, parseJsonLines } from './json-lines.ts';
import { parseYaml } from './yaml-messages.ts';

const STANDARD_INPUT = '-';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a YAML list, a JSON list or JSON Lines, as detected from the content. The path `-` is standard input. */
export async function readMessageFile(path: string): Promise<FileMessage[]> {
  return parseMessages(await readFileText(path), nameOf(path));
}

export function parseMessages(text: string, file: string): FileMessage[] {
  // YAML treats a lone carriage return as a line break, but the parser doesn't, so a comment would swallow the rest of
  // the file.
  const lines = text.replace(/\r\n?/g, '\n');
  return isJsonLines(lines) ? parseJsonLines(lines, file) : parseYaml(lines, file);
}

async function readFileText(path: string): Promise<string> {
  try {
    return utf8.decode(await (path === STANDARD_INPUT ? buffer(process.stdin) : readFile(path)));
  } catch (error) {
    throw new FileError(nameOf(path), `can't be read: ${(error as Error).message}`);
  }
}

function nameOf(path: string): string {
  return path === STANDARD_INPUT ? '<stdin>' : path;
}
