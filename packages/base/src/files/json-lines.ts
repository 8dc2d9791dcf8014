import { FileError, type FileMessage } from './file-message.ts';

/** Matches a line that is neither blank nor a comment. */
const CONTENT_LINE = /(?<=^|\n)[ \t]*[^#\s][^\n]*/g;
const DOCUMENT_MARKER = /^(---|\.\.\.)(\s|$)/m;

/**
 * Detects JSON Lines. Within one YAML document, nothing may follow a complete JSON value, and no object may open
 * directly after another. So text that passes this test has no other meaning as YAML.
 */
export function isJsonLines(text: string): boolean {
  const [first = '', second = ''] = text.matchAll(CONTENT_LINE);
  const [one, two] = [String(first).trim(), String(second).trim()];
  const twoObjects = one.startsWith('{') && two.startsWith('{') && !one.endsWith(':');
  return (twoObjects || isJsonCollection(one)) && !DOCUMENT_MARKER.test(text);
}

/** Each line holds one message or a list of messages. */
export function parseJsonLines(text: string, file: string): FileMessage[] {
  return text.split('\n').flatMap((line, index) => {
    const content = line.trim();
    if (content === '' || content.startsWith('#')) return [];
    const where = `${file}:${index + 1}`;
    return [parseLine(content, where)].flat().map((value) => ({ value, where }));
  });
}

function parseLine(line: string, where: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    throw new FileError(where, `in JSON Lines each line must be JSON: ${(error as Error).message}`);
  }
}

function isJsonCollection(line: string): boolean {
  try {
    return typeof JSON.parse(line) === 'object';
  } catch {
    return false;
  }
}
