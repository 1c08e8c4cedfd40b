// Blocks and archived memories as documents. Saving one writes it to the host.
import { crc32 } from 'node:zlib';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { CoreBlock } from '../../../protocol/methods/blocks.ts';
import type { Memory } from '../../../protocol/methods/memory.ts';
import { watchMemory } from '../../../protocol/watch.ts';
import { bytesOf, forEditor, VirtualFiles } from '../virtual-files.ts';

const SCHEME = 'cairn-memory';
const MAX_NAME = 60;
const NAME_WORDS = 5;

/** An archived memory by its `id`, else a block by its `name`. */
interface Address {
  workspace?: string;
  sessionId?: string;
  name: string;
  id?: string;
}

interface Version {
  content: string;
  revision?: number;
  mtime: number;
}

export function blockUri({ name, scope }: CoreBlock, workspace: string, sessionId: string | undefined): vscode.Uri {
  const query = new URLSearchParams(scope === 'agent' && sessionId ? { sessionId, name } : { workspace, name });
  return vscode.Uri.from({ scheme: SCHEME, path: `/Core Memory/${name}.md`, query: String(query) });
}

/** It is named by its first words. One that is open keeps its name, so that it never has two documents. */
export function memoryUri({ id, content }: Memory, workspace: string): vscode.Uri {
  const query = String(new URLSearchParams({ workspace, id }));
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === SCHEME && uri.query === query);
  const words = content.slice(0, MAX_NAME).match(/[\p{L}\p{M}\p{N}]+/gu);
  const name = words?.slice(0, NAME_WORDS).join(' ') ?? id;
  return open?.uri ?? vscode.Uri.from({ scheme: SCHEME, path: `/Archive/${name}.md`, query });
}

function addressOf(uri: vscode.Uri): Address {
  return { name: '', ...Object.fromEntries(new URLSearchParams(uri.query)) };
}

export class MemoryDocuments extends VirtualFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly #client: Client;
  /** By URI: what was last read from the host. */
  readonly #versions = new Map<string, Version>();
  readonly #registrations: vscode.Disposable;

  constructor(client: Client) {
    super();
    this.#client = client;
    this.#registrations = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#versions.delete(uri.toString())),
    );
  }

  /** VS Code sees a save conflict only when the size has changed, so a checksum stands in for that. */
  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    // A folder keeps its document's query.
    if (!uri.path.endsWith('.md')) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const { content, mtime } = await this.#read(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: crc32(content) % 2 ** 18 };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return bytesOf((await this.#read(uri)).content, uri);
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    const { id, name, ...whose } = addressOf(uri);
    const content = await vscode.workspace.decode(bytes, { uri });
    const revision = this.#versions.get(uri.toString())?.revision;
    await (
      id
        ? this.#client.call('memory/update', { ...whose, id, content, revision })
        : this.#client.call('block/update', { ...whose, name, content, revision })
    ).catch(forEditor);
  }

  /** VS Code watches the documents that are in view. */
  override watch(uri: vscode.Uri): vscode.Disposable {
    const watching = new AbortController();
    void watchMemory(this.#client, () => this.announce(uri), watching.signal);
    return new vscode.Disposable(() => watching.abort());
  }

  dispose(): void {
    this.#registrations.dispose();
  }

  async #read(uri: vscode.Uri): Promise<Version> {
    const { id, name, ...whose } = addressOf(uri);
    const { content, revision }: Omit<Version, 'mtime'> = await (
      id ? this.#client.call('memory/get', { ...whose, id }) : this.#client.call('block/get', { ...whose, name })
    ).catch(forEditor);
    const last = this.#versions.get(uri.toString());
    const mtime = last?.content === content ? last.mtime : Math.max(Date.now(), (last?.mtime ?? 0) + 1);
    this.#versions.set(uri.toString(), { content, revision, mtime });
    return { content, revision, mtime };
  }
}
