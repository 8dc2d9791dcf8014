import type { InstanceEntity, WaitEntity } from '@berth/contracts';
import type { Ruling } from '../ruling.ts';

export type Subject = WaitEntity | InstanceEntity;

/** A ruling that no request asked for. */
export interface Proposition extends Ruling {
  readonly subject: Subject;
}

/** One kind of work that follows from the state of the cell. It is done in passes, and a pass in small steps. */
export interface Duty {
  startPass(): void;
  /** Undefined when the pass has nothing left of at least this priority. The books may change between steps. */
  step(priority: number): readonly Proposition[] | undefined;
}
