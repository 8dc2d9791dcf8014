// The reader's entry point when Berth runs from source. A child process doesn't inherit the TypeScript loader.
import 'ts-blank-space/register';

await import('./lmdb-reader.ts');
