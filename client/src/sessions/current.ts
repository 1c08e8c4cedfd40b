import * as vscode from 'vscode';
import { createChosen } from '../../../protocol/choices.ts';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { followSession, type Following } from '../../../protocol/follow.ts';
import type { Patch, SessionState } from '../../../protocol/items.ts';
import type { Run } from '../../../protocol/resources.ts';
import type { Choices } from '../../../protocol/shell.ts';
import type { View } from '../../../protocol/view.ts';
import type { Stored } from '../stored.ts';
import { asKnownHere, isOpenHere } from './files.ts';
import type { Roots } from './roots.ts';

export const TOUR_MODEL = 'scripted/tour.yaml';

/** A run that takes the host down each time must not be resumed for ever. */
const MAX_RESUMES = 3;

interface SessionParts {
  client: Client;
  stored: Stored;
  roots: Roots;
  log: vscode.LogOutputChannel;
}

/** The session that one chat shows. It is followed whether or not the chat is in view. */
export class CurrentSession implements vscode.Disposable {
  readonly #client: Client;
  readonly #stored: Stored;
  readonly #roots: Roots;
  readonly #log: vscode.LogOutputChannel;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #progressed = new vscode.EventEmitter<readonly Patch[]>();
  readonly #resumes = new Map<string, number>();
  readonly #trust = vscode.workspace.onDidGrantWorkspaceTrust(() => this.#follow());
  #following: Following | undefined;
  #view: View | undefined;
  #creating: Promise<string> | undefined;

  /** Fires for a change of session, model, choices, trust or state, and never for streamed text. */
  readonly onDidChange = this.#changed.event;
  /** Fires for every patch. */
  readonly onDidProgress = this.#progressed.event;

  constructor({ client, stored, roots, log }: SessionParts) {
    this.#roots = roots;
    this.#client = client;
    this.#stored = stored;
    this.#log = log;
    this.#follow();
  }

  get id(): string | undefined {
    return vscode.workspace.isTrusted ? this.#stored.get('session') : undefined;
  }

  /** The user's pick for the next prompt. */
  get model(): string | undefined {
    return this.#stored.get('model');
  }

  /** What was picked before the session was created. They last until it has loaded. */
  get choices(): Choices | undefined {
    return this.#stored.get('choices');
  }

  /** Absent for a new session, and until the host has answered. */
  get state(): SessionState | undefined {
    return this.#view?.state;
  }

  get items(): View['items'] {
    return this.#view?.items ?? [];
  }

  /** It may be no folder of the window, as for the tour or a worktree. */
  get workspace(): string {
    const chosen = this.#stored.get('folder');
    return this.state?.session.workspace ?? this.#roots.all.find((it) => it === chosen) ?? this.#roots.usual;
  }

  /** The folder of the window that it belongs to. */
  get root(): string {
    const folder = this.state?.session.worktreeOf ?? this.workspace;
    return isOpenHere(folder) ? folder : this.#roots.usual;
  }

  /** Shows a new session, which its first prompt will create in this folder. */
  startIn(folder: string): void {
    this.show(undefined);
    this.#stored.set('folder', folder);
    this.#changed.fire();
  }

  show(id: string | undefined): void {
    if (id === this.id) return;
    this.#stored.set('session', id);
    if (!id) this.#stored.set('folder', undefined);
    this.#follow();
  }

  async choose(choices: Choices): Promise<void> {
    const sessionId = this.id ?? (await this.#creating);
    if (sessionId) {
      await this.#client.call('session/update', { sessionId, ...choices });
    } else {
      this.#stored.set('choices', { ...this.choices, ...choices });
      this.#changed.fire();
    }
  }

  /** Creates the session with all that was chosen for it, unless it exists. */
  async create(): Promise<string> {
    if (this.id) return this.id;
    this.#creating ??= createChosen(this.#client, this.workspace, this.choices)
      .then((id) => {
        this.show(id);
        return id;
      })
      .finally(() => (this.#creating = undefined));
    return this.#creating;
  }

  /** The tour's session may be in a hidden copy, so real work goes to a new one in the user's workspace. */
  pickModel(model: string | undefined): void {
    if (this.state?.session.model === TOUR_MODEL && model !== TOUR_MODEL) this.show(undefined);
    this.#stored.set('model', model);
    this.#changed.fire();
  }

  dispose(): void {
    this.#following?.stop();
    this.#trust.dispose();
  }

  #follow(): void {
    const { id } = this;
    this.#following?.stop();
    this.#view = undefined;
    if (id) {
      this.#following = followSession(this.#client, id, {
        view: (view, patches) => this.#see(view, patches),
        attends: true,
        mayForget: () => true,
        error: (error) => (error.code === 'not_found' ? this.show(undefined) : this.#log.warn(error.message)),
      });
    }
    this.#changed.fire();
  }

  #see(view: View, patches: readonly Patch[] = []): void {
    const changed = view.state !== this.state;
    // After a reload, this folder stands in until the host has answered.
    if (!this.#view) this.#stored.set('folder', asKnownHere(vscode.Uri.parse(view.state.session.workspace)).toString());
    if (this.choices) this.#stored.set('choices', undefined);
    this.#view = view;
    this.#progressed.fire(patches);
    if (!changed) return;
    if (view.state.run?.status === 'interrupted') this.#resume(view.state.run);
    this.#changed.fire();
  }

  #resume({ id: runId }: Run): void {
    const resumes = this.#resumes.get(runId) ?? 0;
    if (resumes >= MAX_RESUMES) return;
    this.#resumes.set(runId, resumes + 1);
    this.#client.call('run/resume', { runId }).catch((error: unknown) => this.#log.warn(messageOf(error)));
  }
}
