import type { VNode } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import type { Attachment } from '../../../protocol/resources.ts';
import { Button, Icon, Verbatim } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { fileSize } from '../text.ts';
import { decode } from './uploads.ts';

/** Twice the size at which it is shown, for dense screens. */
const THUMBNAIL_PIXELS = 320;

export function Upload({ file, onRemove }: { file: File; onRemove: () => void }): VNode {
  const { name, type, size } = file;
  const picture = usePicture(
    type,
    useCallback(() => Promise.resolve(file), [file]),
  );
  return (
    <li class="chip" title={`${name}, ${fileSize(size)}`}>
      <Face name={name} mediaType={type} picture={picture} />
      <Button look="quiet" icon="close" label={`Remove ${name}`} onClick={onRemove} />
    </li>
  );
}

/** The files that the host keeps with an item. */
export function Attachments({ files = [] }: { files: Attachment[] | undefined }): VNode | null {
  if (files.length === 0) return null;
  return (
    <ul class="chips" aria-label="Attachments">
      {files.map((file, at) => (
        <Stored key={`${at} ${file.id}`} file={file} />
      ))}
    </ul>
  );
}

function Stored({ file: { id, name, mediaType, size } }: { file: Attachment }): VNode {
  const { client } = usePorts();
  const read = useCallback(
    async () => decode((await client.call('attachment/read', { attachmentId: id })).data),
    [client, id],
  );
  const picture = usePicture(mediaType, read);
  return (
    <li class={picture ? 'chip pictured' : 'chip'} title={`${name}, ${fileSize(size)}`}>
      <Face name={name} mediaType={mediaType} picture={picture} />
    </li>
  );
}

/** A canvas loads no address, so the page's policy can go on forbidding every image. */
function Face({ name, mediaType, picture }: { name: string; mediaType: string; picture?: ImageBitmap }): VNode {
  const draw = useCallback(
    (canvas: HTMLCanvasElement | null) => picture && canvas?.getContext('2d')?.drawImage(picture, 0, 0),
    [picture],
  );
  return (
    <>
      {picture ? (
        <canvas ref={draw} width={picture.width} height={picture.height} role="img" aria-label={name} />
      ) : (
        <Icon name={iconOf(mediaType)} />
      )}
      <span class="clipped">
        <Verbatim text={name} />
      </span>
    </>
  );
}

function iconOf(mediaType: string): string {
  if (mediaType.startsWith('image/')) return 'file-media';
  if (mediaType.startsWith('audio/')) return 'unmute';
  return mediaType === 'application/pdf' ? 'file-pdf' : 'file';
}

function usePicture(mediaType: string, read: () => Promise<Blob>): ImageBitmap | undefined {
  const [picture, setPicture] = useState<ImageBitmap>();
  useEffect(() => {
    // An image that cannot be read or decoded keeps its icon.
    if (mediaType.startsWith('image/'))
      read()
        .then(async (image) => shrink(await createImageBitmap(image), THUMBNAIL_PIXELS))
        .then(setPicture, () => {});
  }, [mediaType, read]);
  return picture;
}

/** It closes the whole one. */
export function shrink(whole: ImageBitmap, pixels: number): Promise<ImageBitmap> {
  const scale = Math.min(1, pixels / Math.max(whole.width, whole.height));
  return createImageBitmap(whole, {
    resizeWidth: Math.ceil(whole.width * scale),
    resizeHeight: Math.ceil(whole.height * scale),
    resizeQuality: 'high',
  }).finally(() => whole.close());
}
