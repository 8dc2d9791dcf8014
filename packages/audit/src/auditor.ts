import type { Commit, Entity } from '@berth/contracts';
import type { LogRecord } from '@berth/log';
import { excessesOf } from './excesses.ts';
import type { Fault, Finding } from './finding.ts';
import { Grants } from './grants.ts';
import { breachesOf, hardRulesOf } from './groups.ts';
import { contradictionsIn } from './integrity.ts';
import { parseRecord, type Stored } from './records.ts';
import { Register } from './register.ts';

/** Takes a ledger's records in order, and judges each commit of which compaction has left enough. */
export class Auditor {
  readonly register = new Register();
  /** The last one taken. */
  commit: Commit | undefined;
  /** How many commits it has seen with all their records, and with the whole state before them. */
  judged = 0;
  /**
   * Whether the register is known to be as it was at that commit. Compaction may stop inside a transaction, so the
   * first commit that it spares can lack records which the next one replaces.
   */
  isExact = true;
  readonly #violations: Finding[] = [];
  #changes = new Map<string, Entity | undefined>();
  #recordsSinceCommit = 0;

  take({ key, value, offset }: LogRecord): void {
    let stored: Stored | undefined;
    try {
      stored = value === null ? undefined : parseUnder(String(key), value.toString());
    } catch (error) {
      const message = `the record at offset ${offset} can't be read: ${(error as Error).message}`;
      this.#violations.push(...this.#found([{ rule: 'ledger', message }]));
      return;
    }
    if (stored?.type === 'commit') {
      this.#conclude(stored);
    } else {
      this.#changes.set(String(key), stored);
      this.#recordsSinceCommit += 1;
    }
  }

  /** What the commits did wrong, and what is wrong with the books now. Ask between transactions. */
  violations(): Finding[] {
    const unsealed: Fault = { rule: 'ledger', message: 'the ledger ends in records that no commit follows' };
    return [
      ...this.#violations,
      ...this.#found(this.#recordsSinceCommit > 0 ? [unsealed] : []),
      ...this.#found(this.commit ? contradictionsIn(this.register, this.commit) : []),
    ];
  }

  /** What is past a capacity, a limit or a group's rule now, however that came about. */
  flags(): Finding[] {
    const { register } = this;
    const rules = new Map([...register.all('workload')].flatMap(hardRulesOf));
    return this.#found([
      ...[...register.all('provider')].flatMap((root) => excessesOf(root, register)),
      ...[...rules].flatMap(([group, rule]) => breachesOf(group, rule, register)),
    ]);
  }

  #conclude(commit: Commit): void {
    const { commit: previous, register } = this;
    const changes = this.#changes;
    const isWhole =
      commit.sequence === (previous?.sequence ?? 0) + 1 && commit.changes === this.#recordsSinceCommit;
    const grants = isWhole && this.isExact ? new Grants(changes, register) : undefined;
    const faults = previous ? regressions(previous, commit) : [];
    for (const [key, entity] of changes) {
      if (entity?.type === 'window' && entity.floor < (register.get('window', entity.partition)?.floor ?? 0))
        faults.push({
          rule: 'ledger',
          message: `settled requests of partition ${entity.partition} are open again`,
        });
      register.set(key, entity);
    }
    [this.commit, this.isExact, this.#changes, this.#recordsSinceCommit] = [commit, isWhole, new Map(), 0];
    if (grants) this.judged += 1;
    for (const finding of this.#found([...faults, ...(grants?.faults(previous, commit) ?? [])]))
      this.#violations.push(finding);
  }

  #found(faults: readonly Fault[]): Finding[] {
    return faults.map(({ rule, message }) => ({ rule, message, sequence: this.commit?.sequence ?? 0 }));
  }
}

function parseUnder(key: string, text: string): Stored {
  const parsed = parseRecord(text);
  if (parsed.key !== key) throw new Error(`it belongs under the key ${parsed.key}`);
  return parsed.value;
}

/** Compaction drops commits, but can't put them out of order. Two writers can. */
function regressions(previous: Commit, commit: Commit): Fault[] {
  const countersOf = ({ time, claimsIssued, arrivals, positions }: Commit): Record<string, number> => ({
    time,
    claimsIssued,
    arrivals,
    ...positions,
  });
  const before = countersOf(previous);
  const messages = [
    ...(commit.ledger === previous.ledger ? [] : ['the commit belongs to another ledger']),
    ...(commit.sequence > previous.sequence ? [] : [`the commit follows commit ${previous.sequence}`]),
    ...Object.entries(countersOf(commit))
      .filter(([name, value]) => value < (before[name] ?? 0))
      .map(([name, value]) => `the commit's ${name} ran back from ${before[name]} to ${value}`),
  ];
  return messages.map((message) => ({ rule: 'ledger', message }));
}
