import { extname } from 'node:path';
import { Option, type Command } from 'commander';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { readText } from '../../read-import.ts';
import { readRecording, whose, withFlags, writerTo, type Flags } from './shared.ts';

const FORMATS = ['mp3', 'wav', 'opus', 'aac', 'flac', 'pcm'] as const;

export interface SpeakFlags extends Flags {
  out: string;
  voice?: string;
  format?: (typeof FORMATS)[number];
}

export function withSpeakFlags(command: Command): Command {
  command
    .requiredOption('-o, --out <file>', 'where to save the audio; - is stdout')
    .addOption(new Option('--format <format>', "by default the file's extension, or else mp3").choices(FORMATS));
  return withFlags(command, "the file's path, media type and size");
}

export async function speakTo(context: Context, text: string, flags: SpeakFlags): Promise<void> {
  const { out, voice, json } = flags;
  const write = writerTo(out, flags);
  const extension = extname(out).slice(1).toLowerCase().replace('ogg', 'opus');
  const format = flags.format ?? FORMATS.find((it) => it === extension);
  const { data, mediaType, cached } = await context.client.call('media/speak', {
    ...whose(context, flags),
    text,
    voice,
    format,
  });
  const bytes = Buffer.from(data, 'base64');
  write(bytes);
  if (json) context.stdout.json({ path: out, mediaType, size: bytes.length, cached });
  else if (out !== '-') context.stderr.line(`Saved ${out} (${mediaType}, ${bytes.length.toLocaleString('en')} bytes).`);
}

export const addSpeech: AddCommand = (program, context) => {
  withFlags(program.command('transcribe'), 'an object with the text')
    .description('print the words of a recording')
    .argument('<file>', 'WAV, MP3, M4A, AAC, FLAC, Ogg or WebM, up to 25 MB; - is stdin')
    .option('--language <code>', 'the language that is spoken, such as en')
    .addHelpText('after', examples('cairn transcribe meeting.mp3'))
    .action(async (file: string, flags: Flags & { language?: string }) => {
      const params = { ...whose(context, flags), ...(await readRecording(file)), language: flags.language };
      const result = await context.client.call('media/transcribe', params);
      if (flags.json) context.stdout.json(result);
      else context.stdout.line(result.text);
    });

  withSpeakFlags(program.command('speak'))
    .description('save a text as speech')
    .argument('<text>', 'with -, it is read from stdin')
    .option('--voice <id>', 'one of those that `cairn voices` lists')
    .addHelpText(
      'after',
      examples('cairn speak "The build passed." --out done.mp3', 'cairn speak - --out notes.wav < notes.txt'),
    )
    .action(async (text: string, flags: SpeakFlags) =>
      speakTo(context, text === '-' ? await readText(text) : text, flags),
    );
};
