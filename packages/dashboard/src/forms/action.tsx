import type { Result } from '@berth/contracts';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { send } from '../gateway/calls.ts';
import { Outcome } from '../parts/outcome.tsx';
import { announce } from '../shell/announcement.tsx';
import type { Entries } from './entries.ts';
import { useAttempt } from './use-attempt.tsx';

const MOST_OUTCOMES = 5;

interface ActionProps {
  /** The words on the button that opens the form, and on the one that sends it. */
  readonly label: string;
  readonly title?: string;
  readonly about?: string;
  /** A quiet one is for a table's row, where only its title tells it from the others. */
  readonly look?: 'primary' | 'danger' | 'quiet';
  readonly messages: (entries: Entries) => readonly object[] | Promise<readonly object[]>;
  /** Where to go when it has worked. */
  readonly leadsTo?: (entries: Entries) => string;
  readonly children?: ComponentChildren;
}

/** A button that opens a form, which sends messages. Nothing is sent without that second step. */
export function Action(props: ActionProps): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={props.look}
        aria-label={props.look === 'quiet' ? props.title : undefined}
        onClick={() => setOpen(true)}
      >
        {props.label}
      </button>
      {open && <ActionForm {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ActionForm(props: ActionProps & { onClose: () => void }): JSX.Element {
  const { label, title = label, about, look, messages, leadsTo, children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { busy, answer, onSubmit } = useAttempt(async (entries) => {
    const results = await send(await messages(entries));
    const notable = results.filter(({ reason, warnings }) => reason || warnings);
    if (notable.length > 0) return <Outcomes notable={notable} sent={results.length} />;
    dialog.current?.close();
    announce(`${title}: ${results[0]?.status ?? 'nothing was left to do'}`);
    if (leadsTo) location.assign(leadsTo(entries));
    return undefined;
  });
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {about && <p class="note">{about}</p>}
        {children && <div class="fields">{children}</div>}
        <div aria-live="polite">{answer}</div>
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            {answer ? 'Close' : 'Cancel'}
          </button>
          <button type="submit" class={look === 'danger' ? 'primary danger' : 'primary'} aria-disabled={busy}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Outcomes({ notable, sent }: { notable: readonly Result[]; sent: number }): JSX.Element {
  return (
    <div class="stack">
      {sent > 1 && (
        <p>
          Of {sent} messages, {sent - notable.length} took effect without a remark.
        </p>
      )}
      {notable.slice(0, MOST_OUTCOMES).map((result) => (
        <Outcome key={result.id} result={result} />
      ))}
    </div>
  );
}
