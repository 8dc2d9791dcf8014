import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError } from '../api/requests.ts';
import { Notice } from '../components/containers.tsx';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { type FormValues, submittedValues } from './form-values.ts';

type Submit = (values: FormValues, button: string | undefined) => Promise<JSX.Element | undefined>;

/**
 * Handles a form's submissions, one at a time. `submit` also gets the value of the button that was pressed, and
 * `feedback` is the result or error of the last submission.
 */
export function useSubmit(submit: Submit): {
  busy: boolean;
  feedback?: JSX.Element;
  onSubmit(event: SubmitEvent): void;
} {
  const [busy, setBusy] = useState(false);
  const [feedback, setFeedback] = useState<JSX.Element>();
  async function onSubmit(event: SubmitEvent): Promise<void> {
    const values = submittedValues(event);
    if (busy) return;
    setBusy(true);
    const button = event.submitter as HTMLButtonElement | null;
    setFeedback(await submit(values, button?.value).catch(errorNotice));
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
