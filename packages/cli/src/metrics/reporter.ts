import { ComputeReporter, type ReporterOptions } from '@berth/compute-reporter';
import type { Context } from '@berth/runtime';
import type { Metrics } from './metrics.ts';

export function measuredReporter(
  options: ReporterOptions,
  metrics: Metrics,
  context: Context,
): ComputeReporter {
  const sent = metrics.counter('reporter_reports_total', 'Reports that it has sent.');
  const publish: ReporterOptions['publish'] = (reports) =>
    options.publish(reports).then(() => sent.inc(reports.length));
  const reporter = new ComputeReporter({ ...options, publish }, context);
  metrics.gauge('reporter_providers', 'Hosts and pools that it reports.', () => reporter.vitals.providers);
  metrics.gauge(
    'reporter_troubles',
    'Things that it could not read. Its log names them.',
    () => reporter.vitals.troubles,
  );
  return metrics.watch('compute-reporter', reporter);
}
