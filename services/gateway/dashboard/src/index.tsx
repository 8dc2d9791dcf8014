// The dashboard, which the gateway serves at `/`. It runs in the browser, reads the documented HTTP API, and writes
// only through `POST /v1/messages`.
import { render } from 'preact';
import { App } from './app.tsx';

render(<App />, document.body);
