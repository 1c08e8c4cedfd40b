// The palette's commands for voice and media. One whose route is not set says so, and offers what it can be set to.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { RouteState } from '../../../protocol/methods/media.ts';
import { setInConfig } from '../../../protocol/media-routes.ts';
import type { MediaRoute } from '../../../protocol/resources.ts';
import type { ShellNotifications } from '../../../protocol/shell.ts';
import type { Chat, Chats } from '../chat/chats.ts';
import { ask, pick } from '../prompts.ts';
import { asLabel, asMessage, tell, withProgress } from '../text.ts';

type Action = ShellNotifications['shell/voice']['action'];

const whose = ({ current }: Chat): { workspace?: string; sessionId?: string } => ({
  workspace: current.workspace,
  sessionId: current.id,
});

export function voiceCommands(client: Client, chats: Chats): Record<string, () => unknown> {
  const routesOf = async (chat: Chat): Promise<RouteState[]> => (await client.call('media/routes', whose(chat))).items;

  async function chooseTarget(chat: Chat, route: MediaRoute): Promise<string | undefined> {
    const { items, problems } = await withProgress('Asking the providers…', () =>
      client.call('media/targets', { ...whose(chat), route }),
    );
    const rows = items.map(({ target, kind, likely }) => ({
      label: asLabel(target),
      description: likely ? `likely ${kind}` : kind,
      target,
    }));
    const other = { label: '$(edit) Type One…', detail: asLabel(problems.join(' ')), alwaysShow: true, target: '' };
    const title = `Set media.${route}`;
    const row = await pick([...rows, other], { title, placeHolder: 'A model or a tool' });
    if (row !== other) return row?.target;
    return (await ask({ title, prompt: "provider/model, or a tool's id" }))?.trim();
  }

  async function save(route: MediaRoute, target: string, sessionId?: string): Promise<void> {
    if (sessionId) await client.call('session/update', { sessionId, pins: { media: { [route]: target } } });
    else await setInConfig(client, route, target);
    for (const { panel } of chats.all) panel.notify('shell/routesChanged', {});
  }

  /** False when the user leaves one unset. */
  async function ensure(chat: Chat, needed: MediaRoute[]): Promise<boolean> {
    for (const { route, target, advice } of await routesOf(chat)) {
      if (target || !needed.includes(route)) continue;
      const message = asMessage(`No model is set for ${route}. ${advice}`);
      const chosen =
        (await vscode.window.showInformationMessage(message, 'Pick One')) && (await chooseTarget(chat, route));
      if (!chosen) return false;
      await save(route, chosen);
    }
    return true;
  }

  async function setRoute(chat: Chat): Promise<void> {
    const rows = (await routesOf(chat)).map(({ route, target, origin }) => ({
      label: route,
      description: target ? asLabel(`${target}, by ${origin}`) : 'not set',
    }));
    const route = (await pick(rows, { title: 'Set Media Route' }))?.label;
    const target = route && (await chooseTarget(chat, route));
    if (!target) return;
    const places = [
      { label: 'In My Config', sessionId: undefined },
      { label: 'For This Session', sessionId: chat.current.id },
    ];
    const place = chat.current.id ? await pick(places, { title: asLabel(target) }) : places[0];
    if (!place) return;
    await save(route, target, place.sessionId);
    const now = (await routesOf(chat)).find((it) => it.route === route);
    tell(now?.target === target ? `media.${route} is ${target}.` : `Saved, but ${now?.target} overrides it here.`);
  }

  const command = (work: (chat: Chat) => Promise<unknown>) => (): Promise<unknown> => work(chats.active);
  const voice = (action: Action, ...needed: MediaRoute[]): (() => unknown) =>
    command(async (chat) => {
      if (!(await ensure(chat, needed))) return;
      await chat.panel.reveal();
      chat.panel.cue('shell/voice', { action });
    });

  return {
    dictate: voice('dictate', 'transcription'),
    readAloud: voice('readLast', 'speech'),
    toggleReadAloud: voice('toggleReading', 'speech'),
    toggleHandsFree: voice('toggleHandsFree', 'transcription', 'speech'),
    stopVoice: () => chats.all.forEach(({ panel }) => panel.notify('shell/voice', { action: 'stop' })),
    showVoices: command(async (chat) => (await ensure(chat, ['speech'])) && chat.panel.reveal('shell/showVoices')),
    showMedia: () => chats.active.panel.reveal('shell/showMedia'),
    setMediaRoute: command(setRoute),
  };
}
