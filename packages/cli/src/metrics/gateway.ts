import { Gateway, type GatewayOptions } from '@berth/gateway';
import type { Context } from '@berth/runtime';
import type { Metrics } from './metrics.ts';

export function measuredGateway(options: GatewayOptions, metrics: Metrics, context: Context): Gateway {
  const answers = metrics.counter(
    'http_requests_total',
    'HTTP requests that were answered.',
    'route',
    'code',
  );
  const durations = metrics.histogram('http_request_duration_seconds', 'The time that they took.', {
    labelNames: ['route'],
  });
  const onAnswered: GatewayOptions['onAnswered'] = (route = 'unknown', code, durationMs) => {
    answers.inc({ route, code });
    durations.observe({ route }, durationMs / 1000);
  };
  return metrics.watch(
    'gateway',
    new Gateway({ ...options, metrics: metrics.registry, onAnswered }, context),
  );
}
