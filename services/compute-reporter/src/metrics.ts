import type { Context } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import { ComputeReporter, type ReporterOptions } from './compute-reporter.ts';

export function reporterWithMetrics(options: ReporterOptions, metrics: Metrics, context: Context): ComputeReporter {
  const sent = metrics.counter('reporter_reports_total', 'Reports sent.');
  const publish: ReporterOptions['publish'] = async (reports, providers) => {
    const conflicts = await options.publish(reports, providers);
    sent.inc(reports.length);
    return conflicts;
  };
  const reporter = new ComputeReporter({ ...options, publish }, context);
  metrics.gauge('reporter_providers', 'Hosts and pools in the latest round.', () => reporter.providerCount);
  metrics.gauge(
    'reporter_troubles',
    'Current problems with the hardware, a file or a conflict. The log names each.',
    () => reporter.problems.size,
  );
  return metrics.trackReadiness('compute-reporter', reporter);
}
