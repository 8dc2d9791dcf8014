import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

interface FrameProps {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function PageHead({ title, note, actions }: Omit<FrameProps, 'children'>): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Berth`;
  }, [title]);
  return (
    <header class="page-head">
      <div>
        <h1>{title}</h1>
        {note && <div class="note">{note}</div>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
  );
}

export function Card({ title, note, actions, children }: FrameProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="note">{note}</span>}
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Pick<FrameProps, 'title' | 'children'>): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface NoticeProps extends Pick<FrameProps, 'title' | 'children'> {
  readonly tone: 'good' | 'warn' | 'bad';
}

export function Notice({ tone, title, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <strong>{title}</strong> {children}
    </div>
  );
}

/** Terms and what they are. One that is nothing is left out. */
export function Facts({
  facts,
}: {
  facts: ReadonlyArray<readonly [string, ComponentChildren]>;
}): JSX.Element {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
