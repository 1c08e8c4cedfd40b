// A picture, sound or video that a tool made: shown or played, with what can be done with it.
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useCallback, useContext, useEffect, useRef, useState } from 'preact/hooks';
import { fromWire, type CairnError } from '../../../protocol/errors.ts';
import type { Attachment } from '../../../protocol/resources.ts';
import { shrink } from '../attachments/chips.tsx';
import { decode } from '../attachments/uploads.ts';
import { Button, takeFocus, Verbatim } from '../controls.tsx';
import { useCan, usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { Shown } from '../shown.ts';
import { useAttempt } from '../state.ts';
import { clock, fileSize } from '../text.ts';

const PICTURE_PIXELS = 1280;
/** The browser has begun the download long before. */
const DOWNLOAD_MS = 60_000;

/** Opens the list of all that the session made. Absent where there is none to open. */
export const OpenMedia = createContext<(() => void) | undefined>(undefined);

export const isMedia = ({ mediaType }: Attachment): boolean => /^(image|audio|video)\//.test(mediaType);

interface Measures {
  width?: number;
  height?: number;
  seconds?: number;
}

interface Content extends Measures {
  picture?: ImageBitmap;
  url?: string;
  isUnplayable?: boolean;
  error?: CairnError;
}

export function Figure({ file, children }: { file: Attachment & Measures; children?: ComponentChildren }): VNode {
  const { client, shell } = usePorts();
  const sessionId = useContext(Shown)?.sessionId;
  const openMedia = useContext(OpenMedia);
  const hasDialog = useCan('shell/download');
  const { id: attachmentId, name, mediaType, size } = file;
  const root = useRef<HTMLElement>(null);
  const [content, setContent] = useState<Content>({});
  const [isSaving, setSaving] = useState(false);
  const { error, run } = useAttempt();
  const read = async (type: string): Promise<Blob> =>
    decode((await client.call('attachment/read', { attachmentId })).data, type);

  // A video is megabytes, so nothing is read until it comes into view.
  useEffect(() => {
    let url: string | undefined;
    let isCurrent = true;
    async function load(): Promise<Content> {
      const bytes = await read(mediaType);
      if (!isCurrent) return {};
      if (!mediaType.startsWith('image/')) return { url: (url = URL.createObjectURL(bytes)) };
      const whole = await createImageBitmap(bytes).catch(() => undefined);
      if (!whole) return { isUnplayable: true };
      return { width: whole.width, height: whole.height, picture: await shrink(whole, PICTURE_PIXELS) };
    }
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      load().then(setContent, (cause: unknown) => setContent({ error: fromWire(cause) }));
    });
    if (root.current) observer.observe(root.current);
    return () => {
      isCurrent = false;
      observer.disconnect();
      if (url) URL.revokeObjectURL(url);
    };
  }, [client, attachmentId]);

  async function download(): Promise<unknown> {
    if (hasDialog) return shell.call('shell/download', { attachmentId, name });
    // As plain bytes, so that the browser never opens it as a page.
    const href = URL.createObjectURL(await read('application/octet-stream'));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    return setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  }

  const { width, height, seconds } = { ...content, ...file };
  const facts = [width && `${width}×${height}`, seconds && clock(Math.max(1, Math.round(seconds))), fileSize(size)];
  return (
    <figure class="made" ref={root}>
      <Player file={file} content={content} onLearn={(more) => setContent((last) => ({ ...last, ...more }))} />
      <figcaption>
        <div class="line">
          <span class="clipped" title={`${name}, ${mediaType}`}>
            <Verbatim text={name} />
          </span>
          <span class="gap" />
          <Button look="quiet" icon="desktop-download" label={`Download ${name}`} onClick={() => run(download)} />
          {sessionId && (
            <Button
              look="quiet"
              icon="save"
              label={`Save ${name} in the Workspace`}
              expanded={isSaving}
              onClick={() => setSaving(!isSaving)}
            />
          )}
          {openMedia && <Button look="quiet" icon="list-unordered" label="List All Media" onClick={openMedia} />}
        </div>
        <p class="hint">{facts.filter(Boolean).join(' · ')}</p>
        {children}
        {isSaving && sessionId && <SaveForm sessionId={sessionId} file={file} />}
        <Problem error={error ?? content.error} />
      </figcaption>
    </figure>
  );
}

function Player(props: { file: Attachment; content: Content; onLearn: (more: Content) => void }): VNode | null {
  const { name, mediaType } = props.file;
  const { picture, url, isUnplayable } = props.content;
  const draw = useCallback(
    (canvas: HTMLCanvasElement | null) => picture && canvas?.getContext('2d')?.drawImage(picture, 0, 0),
    [picture],
  );
  if (isUnplayable) return <p class="hint">This {mediaType} cannot be shown here. Download it to open it.</p>;
  if (picture) return <canvas ref={draw} width={picture.width} height={picture.height} role="img" aria-label={name} />;
  if (!url) return null;
  const common = {
    src: url,
    controls: true,
    controlsList: 'nodownload',
    'aria-label': name,
    onError: () => props.onLearn({ isUnplayable: true }),
    onLoadedMetadata({ currentTarget: it }: { currentTarget: HTMLMediaElement }) {
      const frame = it instanceof HTMLVideoElement && { width: it.videoWidth, height: it.videoHeight };
      props.onLearn({ ...frame, seconds: Number.isFinite(it.duration) ? it.duration : undefined });
    },
  };
  return mediaType.startsWith('video/') ? <video playsInline {...common} /> : <audio {...common} />;
}

function SaveForm({ sessionId, file }: { sessionId: string; file: Attachment }): VNode {
  const { client } = usePorts();
  const [path, setPath] = useState('');
  const [saved, setSaved] = useState<string>();
  const { busy, error, run } = useAttempt();
  async function save(): Promise<void> {
    const params = { sessionId, attachmentId: file.id, path: path.trim() || undefined };
    setSaved((await client.call('media/save', params)).path);
  }
  if (saved)
    return (
      <p role="status">
        Saved as <Verbatim text={saved} />
      </p>
    );
  return (
    <form
      class="voice-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) run(save);
      }}
    >
      <div class="line">
        <input
          ref={takeFocus}
          aria-label="Path or folder/ in the workspace"
          title="A path, or a folder with / at its end"
          placeholder={file.name}
          value={path}
          onInput={({ currentTarget }) => setPath(currentTarget.value)}
        />
        <Button look="primary" disabled={busy}>
          Save
        </Button>
      </div>
      <Problem error={error} />
    </form>
  );
}
