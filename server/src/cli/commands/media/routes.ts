import { Argument } from 'commander';
import { CairnError } from '../../../../../protocol/errors.ts';
import { MEDIA_ROUTES } from '../../../../../protocol/media-route-names.ts';
import { whyNoTarget } from '../../../../../protocol/media-routes.ts';
import type { MediaRoute } from '../../../../../protocol/resources.ts';
import { examples, type AddCommand } from '../../context.ts';
import { choose, printRows, whose, withFlags, type Flags } from './shared.ts';

const routeArgument = (): Argument => new Argument('<route>', 'the kind of media').choices(MEDIA_ROUTES);

export const addRoutes: AddCommand = (media, context) => {
  const { client, stdout, stderr } = context;

  withFlags(media.command('routes', { isDefault: true }), 'the routes and the voice')
    .description('list the routes, and what each is set to')
    .addHelpText('after', examples('cairn media routes'))
    .action(async (flags: Flags) => {
      const result = await client.call('media/routes', whose(context, flags));
      if (flags.json) return stdout.json(result);
      const rows = result.items.map(({ route, target = '-', origin }) => [
        route,
        target,
        origin ? `from the ${origin}` : '',
      ]);
      printRows(context, [...rows, ['voice', result.voice ?? '-']]);
      stderr.line(
        '"cairn media targets ROUTE" lists the choices, and "cairn media set ROUTE TARGET" takes one.',
        'dim',
      );
    });

  withFlags(media.command('targets'), 'an array')
    .description('list the models and tools that a route can be set to, the likeliest first')
    .addArgument(routeArgument())
    .addHelpText('after', examples('cairn media targets speech'))
    .action(async (route: MediaRoute, flags: Flags) => {
      const { items, problems } = await client.call('media/targets', { ...whose(context, flags), route });
      if (flags.json) stdout.json(items);
      else
        printRows(
          context,
          items.map(({ target, kind, likely }) => [target, kind, likely ? 'likely' : '']),
        );
      for (const problem of problems) stderr.line(problem, 'yellow');
      if (items.length === 0)
        stderr.line(`Nothing offers ${route}. Add a provider, an MCP server or a plugin that does.`);
    });

  withFlags(media.command('set'), 'the routes as they then are', 'for this session alone')
    .description('set a route in your config')
    .addArgument(routeArgument())
    .argument('<target>', "provider/model, or an MCP or plugin tool's id")
    .addHelpText(
      'after',
      examples('cairn media set transcription openai/whisper-1', 'cairn media set music mcp:studio/compose'),
    )
    .action((route: MediaRoute, target: string, flags: Flags) => {
      const problem = whyNoTarget(route, target);
      if (problem) throw new CairnError('invalid_params', `The target ${problem}.`);
      return choose(context, route, target, flags);
    });

  withFlags(media.command('unset'), 'the routes as they then are', 'for this session alone')
    .description('take a route, or the voice, out of your config')
    .addArgument(routeArgument().choices([...MEDIA_ROUTES, 'voice']))
    .addHelpText('after', examples('cairn media unset video'))
    .action((route: MediaRoute | 'voice', flags: Flags) => choose(context, route, undefined, flags));
};
