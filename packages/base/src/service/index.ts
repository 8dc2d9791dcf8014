// What every service process shares: its logger and stop signal, metrics, probes and token authentication.
// settings.ts and program.ts have their own entry points, so that the CLI can start without loading these.
export { Authenticator, isLoopback } from './auth/authenticator.ts';
export * from './auth/principal.ts';
export { Tokens } from './auth/tokens.ts';
export { pemPaths } from './certificates.ts';
export { API_TIMEOUTS, createHttpServer, type PortSecurity, watchPortSecurity } from './http-port.ts';
export { Metrics } from './metrics.ts';
export { answerProbe, type ProbeTarget, runWithProbes } from './probes.ts';
export { createHostProcessContext, createProcessContext, runIfEntryPoint, withLoggerName } from './process.ts';
export { watchFiles } from './watched-files.ts';
