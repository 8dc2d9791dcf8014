import type { JSX } from 'preact';
import { setToken, token } from '../api/requests.ts';
import { Notice, PageHeader } from '../components/containers.tsx';
import { submittedValues } from '../forms/form-values.ts';

export function SignIn(): JSX.Element {
  const onSubmit = (event: SubmitEvent): void => setToken(submittedValues(event).text('token') ?? null);
  return (
    <form class="card stack sign-in" onSubmit={onSubmit}>
      <PageHeader
        title="Sign in"
        note="This gateway needs one of the tokens in its tokens file. Only this tab keeps it, until it closes."
      />
      {token.value !== null && (
        <Notice tone="bad" title="The gateway doesn't know that token.">
          It reads its tokens file only when it starts.
        </Notice>
      )}
      <label class="field">
        <span>Token</span>
        <input type="password" name="token" required pattern="\s*[!-~]+\s*" title="ASCII, without spaces" ref={focus} />
      </label>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
