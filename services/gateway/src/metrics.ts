import type { Context } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import { Gateway, type GatewayOptions } from './gateway.ts';

export function gatewayWithMetrics(options: GatewayOptions, metrics: Metrics, context: Context): Gateway {
  metrics.collectNodeMetrics();
  const responses = metrics.counter('http_requests_total', 'HTTP responses.', 'route', 'code');
  const durations = metrics.histogram('http_request_duration_seconds', 'HTTP response times.', {
    labelNames: ['route'],
  });
  const onResponse: GatewayOptions['onResponse'] = (route = 'unknown', code, durationMs) => {
    responses.inc({ route, code });
    durations.observe({ route }, durationMs / 1000);
  };
  return metrics.trackReadiness('gateway', new Gateway({ ...options, metrics: metrics.registry, onResponse }, context));
}
