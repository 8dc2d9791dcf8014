import { signal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { completedActions, countUnsent } from '../api/send.ts';
import { queryValue } from '../browser/location.ts';
import { showToast } from '../components/containers.tsx';
import { SelectionCheck } from '../components/selection.tsx';
import { isComplete, isNotable, Outcome, summaryOf } from './delivery.tsx';
import type { FormValues } from './form-values.ts';
import { useSubmit } from './use-submit.tsx';

type Messages = (values: FormValues) => readonly object[] | Promise<readonly object[]>;

interface Action {
  /** The text of the button that opens the dialog, and of the button that submits it. */
  readonly label: string;
  readonly title?: string;
  readonly description?: ComponentChildren;
  /** `quiet` is for a table row. All rows then have the same label, so `title` becomes the accessible name. */
  readonly variant?: 'primary' | 'danger' | 'quiet';
  readonly messages: Messages;
  /** Adds a button that sends the messages as dry runs. */
  readonly canTry?: boolean;
  /** Adds a button that ignores the fields, and sends this. */
  readonly reset?: object;
  /** Returns the link to open after success. */
  readonly redirectTo?: (values: FormValues) => string | undefined;
  readonly children?: ComponentChildren;
}

type OpenAction = Action & { readonly check?: () => Promise<void> };

/**
 * The action as it was when its button was pressed. The page goes on refreshing behind the dialog, but that changes
 * neither what the form shows nor what its edits are compared with, and the dialog outlasts its button.
 */
const openAction = signal<OpenAction | undefined>(undefined);
addEventListener('hashchange', () => {
  openAction.value = undefined;
});

/** A button that opens a dialog with a form. Messages are sent only when the form is submitted. */
export function ActionButton(action: Action): JSX.Element {
  const { label, title, variant } = action;
  const check = useContext(SelectionCheck);
  function open(): void {
    openAction.value = { ...action, check };
  }
  return (
    <button type="button" class={variant} aria-label={variant === 'quiet' ? title : undefined} onClick={open}>
      {label}
    </button>
  );
}

/** The page of what has been renamed or deleted is not one to go back to. */
function goOnTo(link: string): void {
  if (queryValue('name') === undefined) location.assign(link);
  else location.replace(link);
}

export function ActionDialog(): JSX.Element | null {
  return openAction.value ? <ActionForm action={openAction.value} /> : null;
}

function ActionForm({ action }: { action: OpenAction }): JSX.Element {
  const { label, title = label, description, variant, canTry, reset, redirectTo, children } = action;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  /** It is set once the change is made, if there is something to read before going on. */
  const [done, setDone] = useState<{ link?: string }>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const { busy, delivery, feedback, isStopped, onSubmit, onInput, stop } = useSubmit(async (values, send, button) => {
    const messages = reset && button === 'reset' ? [reset] : await action.messages(values);
    if (button === 'try' && messages.length === 0) throw new Error('no field has been changed');
    if (messages.length > 0) await action.check?.();
    const link = redirectTo?.(values);
    const sent = await send(button === 'try' ? messages.map((message) => ({ ...message, dryRun: true })) : messages);
    const isOpen = dialog.current?.open;
    if (isComplete(sent)) completedActions.value++;
    if (isOpen && (!isComplete(sent) || sent.results.some(isNotable))) {
      if (isComplete(sent)) setDone({ link });
      return <Outcome delivery={sent} />;
    }
    showToast(`${title}: ${summaryOf(sent)}`);
    dialog.current?.close();
    if (isOpen && link) goOnTo(link);
    return undefined;
  });
  // However the dialog goes, nothing more is sent.
  useEffect(() => stop, []);

  function onClose(): void {
    openAction.value = undefined;
    if (done?.link) goOnTo(done.link);
  }
  function onEscape(event: Event): void {
    if (!canStop) return;
    event.preventDefault();
    stop();
  }
  const canStop = busy && !isStopped && (!delivery || countUnsent(delivery) > 0);
  const way = canStop ? 'Stop' : busy ? "Close (can't cancel)" : feedback ? 'Close' : 'Cancel';
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose} onCancel={onEscape}>
      <form class="stack" onSubmit={onSubmit} onInput={onInput}>
        <h2 id={titleId}>{title}</h2>
        {description && !done && <p class="note">{description}</p>}
        {children && !done && <div class="fields">{children}</div>}
        <div aria-live="polite">{feedback}</div>
        <div class="actions">
          <button type="button" onClick={() => (canStop ? stop() : dialog.current?.close())}>
            {way}
          </button>
          {!done && (
            // Enter presses the first of these.
            <span class="actions submits">
              <button type="submit" class={variant === 'danger' ? 'primary danger' : 'primary'} aria-disabled={busy}>
                {label}
              </button>
              {canTry && (
                <button type="submit" value="try" aria-disabled={busy}>
                  Try
                </button>
              )}
              {reset && (
                <button type="submit" value="reset" formNoValidate aria-disabled={busy}>
                  Reset to the default
                </button>
              )}
            </span>
          )}
        </div>
      </form>
    </dialog>
  );
}
