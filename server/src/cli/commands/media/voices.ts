import { CairnError } from '../../../../../protocol/errors.ts';
import type { Voice } from '../../../../../protocol/methods/media.ts';
import { examples, type AddCommand } from '../../context.ts';
import { choose, printRows, readRecording, whose, withFlags, type Flags } from './shared.ts';
import { speakTo, withSpeakFlags, type SpeakFlags } from './speech.ts';

const SAMPLE = 'Hello. This is how I sound when I read an answer aloud.';
const VOICE_HELP = 'its id or its name';

interface CreateFlags extends Flags {
  from?: string;
  description?: string;
  language?: string;
  consent?: string;
}

export const addVoices: AddCommand = (program, context) => {
  const { client, stdout, stderr } = context;
  const voices = program
    .command('voices')
    .description('list, pick, hear and make the voices of speech')
    .addHelpText('after', examples('cairn voices --language en', 'cairn voices pick nova'));

  /** A server may take voices that it does not list, such as Kokoro's blends. */
  async function idOf(wanted: string, flags: Flags): Promise<string> {
    const { items } = await client.call('voice/list', whose(context, flags));
    if (items.some(({ id }) => id === wanted)) return wanted;
    const [voice, ...more] = items.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (more.length > 0) throw new CairnError('ambiguous', `Several voices are named "${wanted}". Give an id.`);
    if (!voice && items.length > 0) stderr.line(`"${wanted}" is not among those that "cairn voices" lists.`, 'yellow');
    return voice?.id ?? wanted;
  }

  const show = (voice: Voice, { json }: Flags): void =>
    json ? stdout.json(voice) : stdout.line(`${voice.id}  ${voice.name}`);

  withFlags(voices.command('list', { isDefault: true }), 'an array')
    .description("list the voices of the speech route's provider; * marks the chosen one")
    .option('--language <code>', 'only those that may speak it, such as en or pt-BR')
    .addHelpText('after', examples('cairn voices list --language fr'))
    .action(async (flags: Flags & { language?: string }) => {
      const { items } = await client.call('voice/list', { ...whose(context, flags), language: flags.language });
      if (flags.json) return stdout.json(items);
      const { voice: chosen } = await client.call('media/routes', whose(context, flags));
      const rows = items.map(({ id, name, languages, custom, description = '' }) => [
        id === chosen ? '*' : '',
        id,
        name === id ? '' : name,
        languages.join(', '),
        custom ? 'yours' : '',
        description,
      ]);
      printRows(context, rows);
      if (items.length === 0) stderr.line('The speech route lists no such voice.');
    });

  withFlags(voices.command('pick'), 'the routes and the voice', 'for this session alone')
    .description('choose the voice')
    .argument('<voice>', VOICE_HELP)
    .addHelpText('after', examples('cairn voices pick nova'))
    .action(async (voice: string, flags: Flags) => choose(context, 'voice', await idOf(voice, flags), flags));

  withSpeakFlags(voices.command('sample'))
    .description('save a sentence in a voice')
    .argument('<voice>', VOICE_HELP)
    .argument('[text]', 'what it says')
    .addHelpText('after', examples('cairn voices sample nova --out - | ffplay -nodisp -autoexit -'))
    .action(async (voice: string, text: string | undefined, flags: SpeakFlags) =>
      speakTo(context, text ?? SAMPLE, { ...flags, voice: await idOf(voice, flags) }),
    );

  withFlags(voices.command('create'), 'the voice')
    .description('make a voice from a recording or a description, where the provider offers that')
    .argument('<name>')
    .option('--from <file>', 'a recording of the speaker')
    .option('--description <text>', 'how it sounds')
    .option('--language <code>', 'the language that it speaks')
    .option('--consent <id>', "the id of the speaker's consent, for a provider that wants one")
    .addHelpText('after', examples('cairn voices create Narrator --description "Calm, low and slow"'))
    .action(async (name: string, flags: CreateFlags) => {
      const { from, description, language, consent } = flags;
      const recording = from === undefined ? undefined : await readRecording(from);
      show(
        await client.call('voice/create', {
          ...whose(context, flags),
          name,
          recording,
          description,
          language,
          consent,
        }),
        flags,
      );
    });

  withFlags(voices.command('rename'), 'the voice')
    .description('rename a voice that you made')
    .argument('<voice>', VOICE_HELP)
    .argument('<name>')
    .addHelpText('after', examples('cairn voices rename Narrator Storyteller'))
    .action(async (voice: string, name: string, flags: Flags) =>
      show(
        await client.call('voice/rename', { ...whose(context, flags), voiceId: await idOf(voice, flags), name }),
        flags,
      ),
    );

  withFlags(voices.command('delete'), 'its id')
    .description('delete a voice that you made')
    .argument('<voice>', VOICE_HELP)
    .addHelpText('after', examples('cairn voices delete Narrator'))
    .action(async (voice: string, flags: Flags) => {
      const voiceId = await idOf(voice, flags);
      await client.call('voice/delete', { ...whose(context, flags), voiceId });
      if (flags.json) stdout.json({ id: voiceId });
      else stdout.line(`Deleted ${voiceId}.`);
      if ((await client.call('media/routes', whose(context, flags))).voice === voiceId)
        stderr.line('It was the chosen voice. Choose another with "cairn voices pick".', 'yellow');
    });
};
