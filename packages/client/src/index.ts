// Clients for a cell, over its log or over HTTP to a gateway. `connect` returns the typed client that the npm package
// exports. Below it, LogClient and HttpClient send lists of untyped messages and return their results in order.
export { BerthError, NoAnswer } from './calls/errors.ts';
export { HttpClient } from './http/http-client.ts';
export { LogClient, withLogClient } from './log/log-client.ts';
export { recordOf } from './transport/outgoing.ts';
export { type Client, sendAll } from './transport/transport.ts';
