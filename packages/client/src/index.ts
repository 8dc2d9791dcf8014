// Talks to a cell over its log, or over HTTP to a gateway. `connect` gives the typed client that the package exports;
// beneath it, LogClient and HttpClient send lists of any messages and give each one's result, in order.
export { type Client, sendAll } from './client.ts';
export { HttpClient } from './http-client.ts';
export * from './library.ts';
export { LogClient, withLogClient } from './log-client.ts';
export { recordOf } from './outgoing.ts';
