import type { Result } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { sendMessages } from '../api/requests.ts';
import { showToast } from '../components/containers.tsx';
import { ResultDetails } from '../components/results.tsx';
import type { FormValues } from './form-values.ts';
import { useSubmit } from './use-submit.tsx';

const MAX_SHOWN_RESULTS = 5;

interface ActionButtonProps {
  /** The text of the button that opens the dialog, and of the button that submits it. */
  readonly label: string;
  readonly title?: string;
  readonly description?: string;
  /** `quiet` is for a table row. All rows then have the same label, so `title` becomes the accessible name. */
  readonly variant?: 'primary' | 'danger' | 'quiet';
  readonly messages: (values: FormValues) => readonly object[] | Promise<readonly object[]>;
  /** Returns the link to open after success. */
  readonly redirectTo?: (values: FormValues) => string;
  readonly children?: ComponentChildren;
}

/** A button that opens a dialog with a form. Messages are sent only when the form is submitted. */
export function ActionButton(props: ActionButtonProps): JSX.Element {
  const { label, title, variant } = props;
  const [open, setOpen] = useState(false);
  const accessibleName = variant === 'quiet' ? title : undefined;
  return (
    <>
      <button type="button" class={variant} aria-label={accessibleName} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <ActionForm {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ActionForm(props: ActionButtonProps & { onClose: () => void }): JSX.Element {
  const { label, title = label, description, variant, messages, redirectTo, children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { busy, feedback, onSubmit } = useSubmit(async (values) => {
    const results = await sendMessages(await messages(values));
    const notable = results.filter(({ reason, warnings }) => reason || warnings);
    if (notable.length > 0) return <ResultList notable={notable} sent={results.length} />;
    dialog.current?.close();
    showToast(`${title}: ${results[0]?.status ?? 'nothing was left to do'}`);
    if (redirectTo) location.assign(redirectTo(values));
    return undefined;
  });
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {description && <p class="note">{description}</p>}
        {children && <div class="fields">{children}</div>}
        <div aria-live="polite">{feedback}</div>
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            {feedback ? 'Close' : 'Cancel'}
          </button>
          <button type="submit" class={variant === 'danger' ? 'primary danger' : 'primary'} aria-disabled={busy}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function ResultList({ notable, sent }: { notable: readonly Result[]; sent: number }): JSX.Element {
  return (
    <div class="stack">
      {sent > 1 && (
        <p>
          Of {sent} messages, {sent - notable.length} took effect without a remark.
        </p>
      )}
      {notable.slice(0, MAX_SHOWN_RESULTS).map((result) => (
        <ResultDetails key={result.id} result={result} />
      ))}
    </div>
  );
}
