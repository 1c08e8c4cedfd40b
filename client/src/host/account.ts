// Signing in to a host on another machine, and saying which host this window has.
import * as vscode from 'vscode';
import { messageOf } from '../../../protocol/errors.ts';
import { hostUrlOf, signOut } from '../../../server/src/daemon/choice.ts';
import { signIn } from '../../../server/src/daemon/connect.ts';
import { ask } from '../prompts.ts';
import { offerReload, tell, warn, withProgress } from '../text.ts';
import type { Host } from './connection.ts';
import { farSide } from './far-side.ts';

function checkUrl(typed: string): string | undefined {
  try {
    return void hostUrlOf(typed, 'This');
  } catch (error) {
    return messageOf(error);
  }
}

export function accountCommands(host: Host, ownVersion: string): Record<string, () => unknown> {
  const { client, home } = host;

  /** `wanted` is the host that the user now expects. */
  function report(news: string, wanted: string | undefined): void {
    const chosen = host.choose();
    // The next connection uses the new token.
    if (wanted && wanted === farSide.url && !host.isConnected()) tell(news);
    else if (chosen?.url === wanted) offerReload(news);
    else tell(`${news} The setting cairn.host or $CAIRN_HOST goes on choosing ${chosen?.url ?? 'the local host'}.`);
  }

  async function askAndSignIn(): Promise<void> {
    const box = { title: 'Sign In to a Cairn Host', ignoreFocusOut: true };
    const placeHolder = 'https://cairn.example.com';
    const typed = await ask({
      ...box,
      prompt: "The host's URL",
      placeHolder,
      value: farSide.url ?? '',
      check: checkUrl,
    });
    if (!typed) return;
    const url = hostUrlOf(typed, 'The host');
    const token = await ask({ ...box, prompt: 'A token, from "cairn tokens create" on the host', password: true });
    if (!token) return;
    const given = { url, token, tokenFrom: 'the prompt' };
    report(await withProgress(`Signing in to ${url}…`, () => signIn({ home, warn }, given)), url);
  }

  async function describeHost(): Promise<string[]> {
    const { version, pid, signedInAs } = await client.call('host/status', {});
    const { url, folder } = farSide;
    if (!url) return [`Host version: ${version}`, `Host: on this machine, process ${pid}, in ${home}`, 'Signed in: no'];
    const { scopes } = await client.call('host/capabilities', {});
    return [
      `Host version: ${version}`,
      `Host: ${url}`,
      `Folder there: ${folder ? vscode.Uri.parse(folder).path : 'none'}`,
      `Signed in: as ${signedInAs} (${scopes.join(', ')})`,
    ];
  }

  return {
    signIn: askAndSignIn,
    signOut() {
      const url = signOut(home);
      if (url) report(`Signed out of ${url}. An open window stays connected until it is reloaded.`, undefined);
      else tell('No sign-in is saved.');
    },
    async about() {
      const lines = await withProgress('Asking the host…', describeHost).catch((error: unknown) => [
        `Host: ${farSide.url ?? 'on this machine'}`,
        messageOf(error),
      ]);
      const detail = [`Extension version: ${ownVersion}`, ...lines].join('\n');
      if (await vscode.window.showInformationMessage('Cairn', { modal: true, detail }, 'Copy'))
        await vscode.env.clipboard.writeText(detail);
    },
  };
}
