// Reads YAML and JSON files of messages, and keeps the line of each for error messages.
export { FileError, type FileMessage } from './file-message.ts';
export { parseMessages, readMessageFile, readTextFile } from './message-file.ts';
export { mapSizes, withSizesRead } from './message-sizes.ts';
