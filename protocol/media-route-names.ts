// It imports nothing, so that the schemas and the command, which loads no zod, can share it.
export const MEDIA_ROUTES = [
  'transcription',
  'speech',
  'image',
  'image_edit',
  'upscale',
  'video',
  'image_to_video',
  'music',
  'sound',
] as const;
