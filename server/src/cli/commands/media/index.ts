import { examples, type AddCommand } from '../../context.ts';
import { addFiles } from './files.ts';
import { addRoutes } from './routes.ts';
import { addSpeech } from './speech.ts';
import { addVoices } from './voices.ts';

export const addMedia: AddCommand = (program, context) => {
  addSpeech(program, context);
  addVoices(program, context);
  const media = program
    .command('media')
    .description('choose the models for speech, images and video, and get what they made')
    .addHelpText(
      'after',
      examples('cairn media', 'cairn media set image openai/gpt-image-1', 'cairn media files SESSION'),
    );
  addRoutes(media, context);
  addFiles(media, context);
};
