import type { Commit } from '@berth/contracts';
import type { Fleet } from '@berth/fleet';
import { commonestFirst, hostStatesOf, stocksOf } from '@berth/insight';
import type { Books } from '@berth/ledger';
import type { Clock } from '@berth/runtime';
import type { Metrics } from './metrics.ts';

/** Whoever reports may invent a class, so only those that the most providers have become labels. */
const MOST_CLASSES = 50;

type Stocks = Array<[resourceClass: string, stock: { capacity: number; used: number }]>;

/** Two gauges share one pass over the providers. */
const stocksByCommit = new WeakMap<Commit, Stocks>();

/** A scrape passes over the providers and the waits, but never over the instances. */
export function fleetMetrics(metrics: Metrics, activeBooks: () => Books | undefined, clock: Clock): void {
  const fromBooks =
    <Value>(read: (books: Books) => Value) =>
    (): Value | undefined => {
      const books = activeBooks();
      return books && read(books);
    };
  metrics.gauges(
    'hosts',
    'Hosts, each in one state.',
    'state',
    fromBooks(({ fleet }) => Object.entries(hostStatesOf(fleet))),
  );
  metrics.gauge('instances', 'Instances on hosts. One that moves counts on both.', fromBooks(instancesIn));
  metrics.gauge('waiting_instances', 'Instances that wait for a place.', fromBooks(waitingIn));
  metrics.gauge(
    'longest_wait_seconds',
    'For how long the oldest of them has waited.',
    fromBooks(
      ({ waits }) =>
        [...waits.values()].reduce((longest, { since }) => Math.max(longest, clock.now() - since), 0) / 1000,
    ),
  );
  metrics.gauges(
    'resource_capacity',
    'Of all providers, with their ratios.',
    'class',
    fromBooks((books) => amountsOf(books, 'capacity')),
  );
  metrics.gauges(
    'resource_used',
    'What is allocated of it.',
    'class',
    fromBooks((books) => amountsOf(books, 'used')),
  );
}

function instancesIn({ fleet }: Books): number {
  return [...fleet.hosts.values()].reduce((sum, { root }) => sum + root.occupants, 0);
}

function waitingIn({ waits }: Books): number {
  return [...waits.values()].reduce((sum, { instances }) => sum + instances.length, 0);
}

function amountsOf({ fleet, commit }: Books, measure: 'capacity' | 'used'): Array<[string, number]> {
  const stocks = (commit && stocksByCommit.get(commit)) ?? commonestStocks(fleet);
  if (commit) stocksByCommit.set(commit, stocks);
  return stocks.map(([resourceClass, stock]) => [resourceClass, stock[measure]]);
}

function commonestStocks(fleet: Fleet): Stocks {
  const stocks = [...stocksOf(fleet.providers())];
  if (stocks.length <= MOST_CLASSES) return stocks;
  const ranked = commonestFirst([...fleet.providers()].flatMap(({ supplies }) => [...supplies.keys()]));
  const shown = new Map(ranked.slice(0, MOST_CLASSES));
  return stocks.filter(([resourceClass]) => shown.has(resourceClass));
}
