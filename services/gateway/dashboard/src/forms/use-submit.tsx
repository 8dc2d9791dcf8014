import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { ApiError } from '../api/requests.ts';
import { type Delivery, sendMessages } from '../api/send.ts';
import { Notice } from '../components/containers.tsx';
import { ApiErrorNotice } from '../components/loaded.tsx';
import { Progress } from './delivery.tsx';
import { type FormValues, submittedValues } from './form-values.ts';

export type Send = (messages: readonly object[]) => Promise<Delivery>;
type Submit = (values: FormValues, send: Send, button: string | undefined) => Promise<JSX.Element | undefined>;

interface Submission {
  readonly busy: boolean;
  /** Set while messages are on their way. */
  readonly delivery?: Delivery;
  /** The progress, and then the result or error of the last submission. */
  readonly feedback?: JSX.Element;
  readonly isStopped: boolean;
  onSubmit(event: SubmitEvent): void;
  /** Marks the last answer as outdated. */
  onInput(): void;
  /** Sends nothing more. What has been sent still takes effect. */
  stop(): void;
}

/** Handles a form's submissions, one at a time. `submit` also gets the value of the button that was pressed. */
export function useSubmit(submit: Submit): Submission {
  const running = useRef<AbortController | null>(null);
  const [state, setState] = useState<{ delivery?: Delivery; outcome?: JSX.Element; isOutdated?: boolean }>({});
  async function onSubmit(event: SubmitEvent): Promise<void> {
    const values = submittedValues(event);
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    setState({});
    const send: Send = (messages) => sendMessages(messages, signal, (delivery) => setState({ delivery }));
    const button = event.submitter as HTMLButtonElement | null;
    const outcome = await submit(values, send, button?.value).catch(errorNotice);
    running.current = null;
    setState({ outcome });
  }
  function stop(): void {
    running.current?.abort();
    setState((last) => ({ ...last }));
  }
  function onInput(): void {
    if (state.outcome && !state.isOutdated) setState({ ...state, isOutdated: true });
  }
  const { delivery, outcome, isOutdated } = state;
  const answer = isOutdated ? (
    <div class="stack stale">
      <p class="stale-note">This was the answer before you changed the fields.</p>
      {outcome}
    </div>
  ) : (
    outcome
  );
  const isStopped = running.current?.signal.aborted ?? false;
  const feedback = delivery ? <Progress delivery={delivery} isStopped={isStopped} /> : answer;
  return { busy: running.current !== null, delivery, feedback, isStopped, onSubmit, onInput, stop };
}

function errorNotice(error: Error): JSX.Element {
  if (error instanceof ApiError) return <ApiErrorNotice failure={error} />;
  return (
    <Notice tone="bad" title="Nothing was sent:">
      {error.message}.
    </Notice>
  );
}
