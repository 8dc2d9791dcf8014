import { signal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

interface ContainerProps {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function PageHeader({ title, note, actions }: Omit<ContainerProps, 'children'>): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Berth`;
  }, [title]);
  return (
    <header class="page-header">
      <div>
        <h1>{title}</h1>
        {note && <div class="note">{note}</div>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
  );
}

export function Card({ title, note, actions, children }: ContainerProps): JSX.Element {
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

export function EmptyState({ title, children }: Pick<ContainerProps, 'title' | 'children'>): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface NoticeProps extends Pick<ContainerProps, 'title' | 'children'> {
  readonly tone: 'good' | 'warn' | 'bad';
}

export function Notice({ tone, title, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <strong>{title}</strong> {children}
    </div>
  );
}

type Term = readonly [term: string, value: ComponentChildren];

/** Shows terms with their values. A term with an empty value is omitted. */
export function DefinitionList({ entries }: { entries: readonly Term[] }): JSX.Element {
  return (
    <dl class="definitions">
      {entries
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

const TOAST_MS = 4000;
const READING_MS_PER_LETTER = 60;

const message = signal('');
let timer: number | undefined;

export function showToast(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = window.setTimeout(
    () => {
      message.value = '';
    },
    TOAST_MS + READING_MS_PER_LETTER * text.length,
  );
}

export function Toast(): JSX.Element {
  return <output class="toast">{message.value}</output>;
}
