// Clients that speak to the host with nothing of Cairn's own: a raw socket, and an editor on the official library.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { openSocket } from '../../server/src/daemon/connect.ts';
import { afterTest } from './cleanup.ts';
import { ROOT } from './lab.ts';

export async function rawSocket({ home, variables }) {
  const { socket } = await openSocket({
    home,
    runtime: join(ROOT, 'dist/server'),
    environment: { variables },
    warn() {},
  });
  afterTest(() => socket.destroy());
  return socket.on('error', () => {});
}

export async function lspClient(lab, capabilities = {}, initializationOptions) {
  const socket = await rawSocket(lab);
  const reader = new StreamMessageReader(socket);
  reader.partialMessageTimeout = 0;
  const connection = createMessageConnection(reader, new StreamMessageWriter(socket));
  afterTest(() => connection.dispose());
  connection.listen();
  const initialized = await connection.sendRequest('initialize', {
    processId: null,
    rootUri: null,
    capabilities,
    initializationOptions,
  });
  await connection.sendNotification('initialized', {});
  return { socket, connection, initialized, call: (method, params) => connection.sendRequest(method, params) };
}

/** A window with these unsaved buffers. `beforeEdit` runs when the host sends an edit. */
export async function lspEditor(
  lab,
  buffers,
  { window = 'one', beforeEdit = async () => {}, documentChanges = true } = {},
) {
  const client = await lspClient(lab, { workspace: { applyEdit: true, workspaceEdit: { documentChanges } } });
  const documents = new Map();
  const uriOf = (path) => pathToFileURL(lab.path(path)).href;

  function change(uri, text) {
    const version = documents.get(uri).version + 1;
    documents.set(uri, TextDocument.create(uri, 'plaintext', version, text));
    const params = { textDocument: { uri, version }, contentChanges: [{ text }] };
    return client.connection.sendNotification('textDocument/didChange', params);
  }

  client.connection.onRequest('workspace/applyEdit', async ({ edit }) => {
    await beforeEdit();
    const [[uri, edits]] = documentChanges
      ? edit.documentChanges.map((it) => [it.textDocument.uri, it.edits])
      : Object.entries(edit.changes);
    const document = documents.get(uri);
    const applied = !documentChanges || document.version === edit.documentChanges[0].textDocument.version;
    if (applied) await change(document.uri, TextDocument.applyEdits(document, edits));
    return { applied };
  });
  for (const [path, text] of Object.entries(buffers)) {
    const textDocument = { uri: uriOf(path), languageId: 'plaintext', version: 1, text };
    documents.set(textDocument.uri, TextDocument.create(textDocument.uri, 'plaintext', 1, text));
    await client.connection.sendNotification('textDocument/didOpen', { textDocument });
  }
  await client.call('client/lend', { window, environment: { variables: lab.variables } });
  return {
    ...client,
    text: (path) => documents.get(uriOf(path)).getText(),
    type: (path, text) => change(uriOf(path), text),
  };
}
