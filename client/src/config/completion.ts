// Completion and hover in config.yaml, agents and workflows. The YAML extension gives its own, from the same schemas.
import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { Host } from '../host/connection.ts';
import type { Roots } from '../sessions/roots.ts';
import { workspaceOf } from '../workflows/files.ts';
import { ownFileOf, type OwnFile } from './own-files.ts';
import type { Schema, Spot, Suggestion } from './schema-walk.ts';

const FILES = { scheme: 'file', language: 'yaml' };
const SUGGEST_AGAIN = { command: 'editor.action.triggerSuggest', title: 'Suggest' };
/** A snippet's lines are indented as its first. YAML takes no tabs. */
const AFTER_KEY = { map: ':\n  ', named: ':\n  ${1:name}:\n    $0', list: ':\n  - ', choice: ': ', value: ': ' };
/** A value may be a tool's id. */
const WORDS = { key: /\w[\w-]*/, value: /\w[\w:/.-]*/, reference: /\w+/ };

export function completeConfig(extension: vscode.Uri, { client, home }: Host, roots: Roots): vscode.Disposable {
  /** The schema that holds at a spot, and the spot within it. */
  async function schemaAt(spot: Spot, { kind, inDotCairn }: OwnFile, uri: vscode.Uri): Promise<[Schema, Spot]> {
    if (kind === 'workflow') {
      const { namedAt } = await import('./workflow-names.ts');
      // The check of the file reports a host that cannot answer.
      const named = await namedAt(spot, client, workspaceOf(uri, roots)).catch(() => undefined);
      if (named) return named;
    }
    // The manifest can tell the YAML extension of `.cairn`, but not of a home by another name.
    if (inDotCairn && vscode.extensions.getExtension('redhat.vscode-yaml')) return [{}, spot];
    const file = vscode.Uri.joinPath(extension, 'dist/schemas', `${kind}.json`);
    return [(await import('./schema-walk.ts')).Schema.parse(JSON.parse(await readFile(file.fsPath, 'utf8'))), spot];
  }

  const completion: vscode.CompletionItemProvider = {
    async provideCompletionItems(document, position, _, { triggerCharacter }) {
      const own = ownFileOf(document.uri.fsPath, home);
      if (!own) return undefined;
      const { cursorAt, keysAt, suggest } = await import('./schema-walk.ts');
      const { referencesAt } = await import('./workflow-names.ts');
      const [text, offset] = [document.getText(), document.offsetAt(position)];
      const spot = cursorAt(text, offset);
      if (!spot) return undefined;
      const wordOf = (kind: keyof typeof WORDS): vscode.Range =>
        document.getWordRangeAtPosition(position, WORDS[kind]) ?? new vscode.Range(position, position);
      const references = own.kind === 'workflow' && referencesAt(spot, text.slice(0, offset));
      if (references) return keysAt(...references).map((it) => referenceOf(it, wordOf('reference'), spot));
      if (triggerCharacter) return undefined;
      return suggest(...(await schemaAt(spot, own, document.uri))).map((it) =>
        itemOf(it, wordOf(it.takes ? 'key' : 'value'), document),
      );
    },
  };
  const hover: vscode.HoverProvider = {
    async provideHover(document, position) {
      const own = ownFileOf(document.uri.fsPath, home);
      if (!own) return undefined;
      const { describe, spotAt } = await import('./schema-walk.ts');
      const spot = spotAt(document.getText(), document.offsetAt(position));
      const text = spot && describe(...(await schemaAt(spot, own, document.uri)));
      return text ? new vscode.Hover(markdownOf(text)) : undefined;
    },
  };
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(FILES, completion, '.', '{'),
    vscode.languages.registerHoverProvider(FILES, hover),
  );
}

/** A tool's or an agent's own words must load no picture. */
function markdownOf(text: string): vscode.MarkdownString {
  return new vscode.MarkdownString(text.replaceAll('![', '! ['));
}

function referenceOf({ label, description }: Suggestion, range: vscode.Range, { scalar }: Spot): vscode.CompletionItem {
  const item = new vscode.CompletionItem(label, vscode.CompletionItemKind.Variable);
  Object.assign(item, { range, documentation: description && markdownOf(description) });
  if (/^\w+$/.test(label) || range.start.character === 0) return item;
  // After a dot, a hyphen would subtract.
  const quote = scalar.type === 'QUOTE_DOUBLE' ? "'" : '"';
  const withDot = range.with({ start: range.start.translate(0, -1) });
  return Object.assign(item, { range: withDot, filterText: `.${label}`, insertText: `[${quote}${label}${quote}]` });
}

function itemOf(
  { label, takes, description }: Suggestion,
  range: vscode.Range,
  document: vscode.TextDocument,
): vscode.CompletionItem {
  const { Property, EnumMember } = vscode.CompletionItemKind;
  const item = new vscode.CompletionItem(label, takes ? Property : EnumMember);
  item.range = range;
  item.documentation = description && markdownOf(description);
  const { text } = document.lineAt(range.start);
  if (!takes || text[range.end.character] === ':') return item;
  // After a dash or inside braces, the value starts on the same line.
  const startsLine = !text.slice(0, range.start.character).trim();
  item.insertText = new vscode.SnippetString().appendText(label);
  item.insertText.value += AFTER_KEY[startsLine ? takes : 'value'];
  if (takes === 'choice' || (takes === 'map' && startsLine)) item.command = SUGGEST_AGAIN;
  return item;
}
