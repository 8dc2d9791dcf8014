export type Amounts = Readonly<Record<string, number>>;

export interface Place {
  readonly name: string;
  readonly topology?: Readonly<Record<string, string>>;
}

export interface Machine extends Place {
  readonly capacity: Amounts;
  /** What runs there before the batch. */
  readonly used?: Amounts;
}

export interface Task {
  readonly name: string;
  readonly resources: Amounts;
  readonly near?: readonly string[];
}

/** A fleet, and tasks that are pending on it together. */
export interface Work {
  readonly machines: readonly Machine[];
  /** Shared providers that hold volumes. */
  readonly stores?: readonly Place[];
  readonly tasks: readonly Task[];
}

export interface Settings {
  readonly solver: 'greedy' | 'milp';
  readonly strategy: 'pack' | 'spread';
  readonly solverBudgetMs: number;
}

/** What a row of the table came to. */
export interface Figure {
  readonly reached: string;
  readonly target: string;
  readonly met: boolean;
  readonly details: readonly string[];
}
