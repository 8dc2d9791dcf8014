// Sends messages to a cell and gives each one's result, in order: over its log, or over HTTP to a gateway.
// Both ways give ids, enforce the size limits and keep the contract's order alike.
export { type Client, NoAnswer, sendAll } from './client.ts';
export { HttpClient, type HttpClientOptions } from './http-client.ts';
export { LogClient, type LogClientOptions, withLogClient } from './log-client.ts';
export { recordOf } from './outgoing.ts';
