// The worker's entry point when Berth runs from source. A worker thread doesn't inherit the TypeScript loader.
import 'ts-blank-space/register';

export const { parseBody } = await import('./parse-body.ts');
