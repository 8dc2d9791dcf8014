// Lets Node import TypeScript, with `--import`. It is ts-blank-space with a cache, because loading the parser and
// stripping Berth's source would take each process several seconds.
import { register } from 'node:module';

register('./strip-types-hooks.js', import.meta.url);
