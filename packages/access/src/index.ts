// Who may use Berth's HTTP ports, and for what: tokens, their roles, and the rules for a port without them.
// Kafka and Redis keep their own locks; nothing here applies to a client that reaches them directly.
export { Denied } from './denied.ts';
export { Door } from './door.ts';
export { eventShownTo, requireTopic } from './events.ts';
export { type Grant, type Reading, requireReading, seesSpecs, seesWorkload } from './grant.ts';
export { permitMessages } from './messages.ts';
export { Tokens } from './tokens.ts';
