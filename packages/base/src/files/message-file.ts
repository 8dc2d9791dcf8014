import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { parseJson } from '@berth/api';
import { FileError, type FileMessage } from './file-message.ts';
import { withSizesRead } from './message-sizes.ts';
import { parseYaml } from './yaml-messages.ts';

const STANDARD_INPUT = '-';

const ENCODINGS_BY_MARK: Partial<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Reads a YAML list, a JSON list or JSON Lines, as detected from the content. */
export async function readMessageFile(path: string): Promise<FileMessage[]> {
  const { text, file } = await readTextFile(path);
  return parseMessages(text, file);
}

/** Reads UTF-8, or UTF-16 with its byte order mark. The path `-` is standard input. `file` is its name in errors. */
export async function readTextFile(path: string): Promise<{ text: string; file: string }> {
  const file = path === STANDARD_INPUT ? '<stdin>' : path;
  const text = await (path === STANDARD_INPUT ? buffer(process.stdin) : readFile(path))
    .then((bytes) => new TextDecoder(ENCODINGS_BY_MARK[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes))
    .catch(({ code, message }: NodeJS.ErrnoException) => {
      const advice = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? '; save it as UTF-8' : '';
      throw new FileError(file, `can't be read: ${message}${advice}`);
    });
  return { text, file };
}

export function parseMessages(text: string, file: string): FileMessage[] {
  // YAML treats a lone carriage return as a line break, but the parser doesn't, so a comment would swallow the rest of
  // the file.
  const lines = text.replace(/\r\n?/g, '\n');
  rejectJsonComments(lines, file);
  const messages = isJsonLines(lines) ? parseJsonLines(lines, file) : parseYaml(lines, file);
  return messages.map((message) => ({ ...message, value: withSizesRead(message.value) }));
}

const STARTS_AS_JSON = /^(?:\s*#.*\n)*[\s[{]*(\/[/*]|[[{]\s*")/;
/** Slashes start a comment after punctuation or a JSON value, and not within YAML's unquoted text. */
const STRING_OR_COMMENT =
  /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\n]*'|#.*|\/[/*](?<=(?:^|[,[\]{}"]|: *(?:[\d.]+|true|false|null) )[ \t]*\/[/*])/gm;

/** YAML would read such a comment as part of a key or a value. */
function rejectJsonComments(text: string, file: string): void {
  if (!STARTS_AS_JSON.test(text) || !/\/[/*]/.test(text)) return;
  for (const { 0: token, index } of text.matchAll(STRING_OR_COMMENT)) {
    if (!token.startsWith('/')) continue;
    const where = `${file}:${text.slice(0, index).split('\n').length}`;
    throw new FileError(where, `JSON has no ${token} comments; remove the comment, or start it with #`);
  }
}

/** Matches a line that is neither blank nor a comment. */
const CONTENT_LINE = /(?<=^|\n)[ \t]*[^#\s][^\n]*/g;
const DOCUMENT_MARKER = /^(---|\.\.\.)(\s|$)/m;

/**
 * Detects JSON Lines. Within one YAML document, nothing may follow a complete JSON value, and no object may open
 * directly after another. So text that passes this test has no other meaning as YAML.
 */
function isJsonLines(text: string): boolean {
  const [first = '', second = ''] = text.matchAll(CONTENT_LINE);
  const [one, two] = [String(first).trim(), String(second).trim()];
  const twoObjects = one.startsWith('{') && two.startsWith('{') && !one.endsWith(':');
  return (twoObjects || isJsonCollection(one)) && !DOCUMENT_MARKER.test(text);
}

/** Each line holds one message or a list of messages. */
function parseJsonLines(text: string, file: string): FileMessage[] {
  return text.split('\n').flatMap((line, index) => {
    const content = line.trim();
    if (content === '' || content.startsWith('#')) return [];
    const where = `${file}:${index + 1}`;
    try {
      return [parseJson(content)].flat().map((value: unknown) => ({ value, where }));
    } catch (error) {
      throw new FileError(where, `in JSON Lines each line must be JSON: ${(error as Error).message}`);
    }
  });
}

function isJsonCollection(line: string): boolean {
  try {
    return typeof JSON.parse(line) === 'object';
  } catch {
    return false;
  }
}
