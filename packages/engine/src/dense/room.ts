import type { Host, Pick, Provider } from '@berth/fleet';
import { amountOf } from '../demands.ts';
import type { Profile } from './profiles.ts';

/** What is free in one host's tree. It goes by capacity even where that isn't enforced, and is never below 0. */
export class Room {
  readonly profile: Profile;
  /** By provider, then by class. */
  readonly rows: ReadonlyArray<readonly number[]>;
  readonly #providers: readonly Provider[];
  /** By provider. Equal for two that are interchangeable now. */
  readonly #labels: readonly string[];

  static of(host: Host, profile: Profile, asIfEmpty = false): Room {
    const rows = host.providers.map(({ supplies, used }) =>
      profile.classes.map((name) =>
        Math.max(0, (supplies.get(name)?.capacity ?? 0) - (asIfEmpty ? 0 : (used.get(name) ?? 0))),
      ),
    );
    const labels = rows.map((row, place) => labelOf(row, place, profile));
    return new Room(profile, host.providers, rows, labels);
  }

  private constructor(
    profile: Profile,
    providers: readonly Provider[],
    rows: Room['rows'],
    labels: readonly string[],
  ) {
    this.profile = profile;
    this.rows = rows;
    this.#providers = providers;
    this.#labels = labels;
  }

  /** The same text for any two hosts of one profile that differ only by swapping interchangeable providers. */
  key(): string {
    return `${this.profile.id} ${this.#labels.toSorted().join(' ')}`;
  }

  /** By class. */
  free(): number[] {
    return this.profile.classes.map((_, column) =>
      this.rows.reduce((sum, row) => sum + (row[column] ?? 0), 0),
    );
  }

  /** Equal for two providers that are interchangeable. */
  labelOf(provider: Provider): string | undefined {
    return this.#labels[this.#providers.indexOf(provider)];
  }

  after(picks: readonly Pick[]): Room {
    const { profile } = this;
    const rows = this.rows.slice();
    for (const { demand, provider } of picks) {
      const place = this.#providers.indexOf(provider);
      rows[place] = profile.classes.map((name, column) =>
        Math.max(0, (rows[place]?.[column] ?? 0) - amountOf(demand, name)),
      );
    }
    const labels = rows.map(
      (row, place) => (row === this.rows[place] && this.#labels[place]) || labelOf(row, place, profile),
    );
    return new Room(profile, this.#providers, rows, labels);
  }
}

function labelOf(row: readonly number[], place: number, { roles }: Profile): string {
  return `${roles[place]}:${row.join()}`;
}
