import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError } from '../api/requests.ts';
import { Notice } from '../components/containers.tsx';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { FormValues } from './form-values.ts';

interface Submission {
  readonly busy: boolean;
  /** The result or error of the last submission. */
  readonly feedback: JSX.Element | undefined;
  readonly onSubmit: (event: SubmitEvent) => void;
}

/** Handles a form's submissions, one at a time. `submit` also gets the value of the button that was pressed. */
export function useSubmit(
  submit: (values: FormValues, button: string | undefined) => Promise<JSX.Element | undefined>,
): Submission {
  const [busy, setBusy] = useState(false);
  const [feedback, setFeedback] = useState<JSX.Element>();
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    const button = event.submitter as HTMLButtonElement | null;
    setFeedback(await submit(new FormValues(event.currentTarget as HTMLFormElement), button?.value).catch(errorNotice));
    setBusy(false);
  }
  return { busy, feedback, onSubmit };
}

function errorNotice(error: Error): JSX.Element {
  if (error instanceof ApiError) return <ApiErrorNotice failure={error} />;
  return (
    <Notice tone="bad" title="Nothing was sent:">
      {error.message}.
    </Notice>
  );
}
