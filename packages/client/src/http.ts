// What a program on every host needs. Unlike the index, it loads no driver for Kafka or Redis.
export { NoAnswer } from './calls/errors.ts';
export { HttpClient } from './http/http-client.ts';
export { fetchTrusting } from './http/trusted-fetch.ts';
export { localMachineIdentity } from './machine/machine-id.ts';
export { recordOf } from './transport/outgoing.ts';
export { type Client, sendAll } from './transport/transport.ts';
