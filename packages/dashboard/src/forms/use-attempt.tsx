import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { CallFailure } from '../gateway/calls.ts';
import { Notice } from '../parts/frames.tsx';
import { Failure } from '../parts/shown.tsx';
import { Entries } from './entries.ts';

interface Attempt {
  readonly busy: boolean;
  /** What came of the last one. */
  readonly answer: JSX.Element | undefined;
  readonly onSubmit: (event: SubmitEvent) => void;
}

/** Submits a form, one attempt at a time. `act` is told the value of the button that was pressed. */
export function useAttempt(
  act: (entries: Entries, button: string | undefined) => Promise<JSX.Element | undefined>,
): Attempt {
  const [busy, setBusy] = useState(false);
  const [answer, setAnswer] = useState<JSX.Element>();
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    const button = event.submitter as HTMLButtonElement | null;
    setAnswer(await act(new Entries(event.currentTarget as HTMLFormElement), button?.value).catch(problem));
    setBusy(false);
  }
  return { busy, answer, onSubmit };
}

function problem(error: Error): JSX.Element {
  if (error instanceof CallFailure) return <Failure failure={error} />;
  return (
    <Notice tone="bad" title="Nothing was sent:">
      {error.message}.
    </Notice>
  );
}
