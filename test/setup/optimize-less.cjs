// A test's processes end too soon to repay V8's optimizing compilers, which by default take a third of their CPU time.
// NODE_OPTIONS doesn't accept these flags, so it passes this file on to child processes instead.
const { setFlagsFromString } = require('node:v8');

setFlagsFromString('--no-turbo-inlining');
setFlagsFromString('--wasm-tiering-budget=100000000');
// Later releases don't have this flag.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');

const preload = `--require ${JSON.stringify(__filename)}`;
const { NODE_OPTIONS = '' } = process.env;
if (!NODE_OPTIONS.includes(preload)) process.env.NODE_OPTIONS = `${NODE_OPTIONS} ${preload}`;
