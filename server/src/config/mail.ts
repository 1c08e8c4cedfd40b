import * as z from 'zod';

export const MailSettings = z.strictObject({ imap: z.object({}), smtp: z.object({}) }).partial();
export type MailSettings = z.infer<typeof MailSettings>;
