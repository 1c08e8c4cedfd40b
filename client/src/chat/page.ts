import * as vscode from 'vscode';

/** The page can load its own script, style and font, and play bytes that it holds. Nothing else. */
export function pageOf(webview: vscode.Webview, media: vscode.Uri, tabId = ''): string {
  const nonce = crypto.randomUUID();
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(media, file)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'media-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Cairn</title>
    <link rel="stylesheet" href="${address('webview.css')}">
  </head>
  <body data-page="${tabId}">
    <div id="root"></div>
    <script nonce="${nonce}" src="${address('webview.js')}"></script>
  </body>
</html>`;
}
