// Real mail servers on loopback, for one test: Dovecot, and the smtp-server package.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { ImapFlow } from 'imapflow';
import { SMTPServer } from 'smtp-server';
import { afterTest } from './cleanup.ts';
import { findProgram } from './programs.ts';
import { scratchFolder } from './scratch.ts';

export const USER = 'me@example.com';
export const PASSWORD = 'pigeon-post-4711';
const HOST = '127.0.0.1';

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The paths of a self-signed certificate for loopback, and of its key. */
export function makeCertificate() {
  const folder = scratchFolder();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mail -addext subjectAltName=IP:${HOST}`;
  execFileSync('openssl', [...args.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
  return { cert, key };
}

/** With a certificate it offers STARTTLS. `owner` is signed in, as the user's own mail program. */
export async function startDovecot(certificate) {
  const program = findProgram('dovecot');
  const folder = scratchFolder();
  // It refuses to handle mail as root.
  const name = process.getuid() === 0 ? 'nobody' : userInfo().username;
  const [uid, gid, group] = ['-u', '-g', '-gn'].map((flag) => String(execFileSync('id', [flag, name])).trim());
  chownSync(folder, Number(uid), Number(gid));
  const port = await freePort();
  const tls = certificate && [certificate.cert, certificate.key].map((path) => readFileSync(path));
  for (const [at, bytes] of (tls ?? []).entries()) writeFileSync(join(folder, `${at}.pem`), bytes);
  const version = String(execFileSync(program, ['--version'])).split(/[ -]/)[0];
  const byVersion = version.startsWith('2.3')
    ? `mail_location = maildir:${folder}/mail
      ${tls ? `ssl_cert = <${folder}/0.pem\nssl_key = <${folder}/1.pem` : ''}
      passdb {\ndriver = static\nargs = password=${PASSWORD}\n}
      userdb {\ndriver = static\nargs = uid=${uid} gid=${gid} home=${folder}\n}`
    : `dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0
      mail_driver = maildir\nmail_path = ${folder}/mail\nmail_home = ${folder}\nmail_uid = ${uid}\nmail_gid = ${gid}
      ${tls ? `ssl_server_cert_file = ${folder}/0.pem\nssl_server_key_file = ${folder}/1.pem` : ''}
      passdb static {\npassword = ${PASSWORD}\n}`;
  writeFileSync(
    join(folder, 'dovecot.conf'),
    `${byVersion}
    base_dir = ${folder}/run\nstate_dir = ${folder}/state\nlog_path = /dev/stderr
    protocols = imap\nlisten = ${HOST}\nssl = ${tls ? 'yes' : 'no'}
    default_internal_user = ${name}\ndefault_login_user = ${name}\ndefault_internal_group = ${group}
    first_valid_uid = 1\nmail_fsync = never\nauth_failure_delay = 0
    service anvil {\nchroot =\nunix_listener anvil-auth-penalty {\nmode = 0\n}\n}
    service imap-login {\nchroot =\ninet_listener imap {\nport = ${port}\n}\ninet_listener imaps {\nport = 0\n}\n}\n`,
  );
  // Node's pipes are sockets, which cannot be opened as /dev/stderr.
  const script = '"$0" -F -c dovecot.conf 2>&1 | cat';
  const options = { uid: Number(uid), gid: Number(gid), cwd: folder, env: { PATH: '/usr/bin:/bin' }, detached: true };
  const server = spawn('/bin/sh', ['-c', script, program], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(server, 'close');
  afterTest(() => {
    if (server.exitCode === null) process.kill(-Number(server.pid), 'SIGKILL');
    return closed;
  });
  let log = '';
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (bytes) => (log += bytes).includes('starting up') && resolve());
    void closed.then(() => reject(new Error(log)));
  });
  const auth = { user: USER, pass: PASSWORD };
  const owner = new ImapFlow({ host: HOST, port, secure: false, doSTARTTLS: false, auth, logger: false });
  afterTest(() => owner.close());
  await owner.on('error', () => {}).connect();
  return { owner, settings: { host: HOST, port, user: USER, password_env: 'POST' } };
}

/** With a certificate it speaks TLS. It refuses gone@ for good and busy@ for now. */
export async function startSmtp(certificate) {
  const received = [];
  let arrival = Promise.withResolvers();
  const refusal = (responseCode) => Object.assign(new Error('No.'), { responseCode });
  const server = new SMTPServer({
    ...(certificate
      ? { secure: true, cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) }
      : { disabledCommands: ['STARTTLS'], allowInsecureAuth: true }),
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: ({ password }, _, done) => (password === PASSWORD ? done(null, { user: USER }) : done(refusal(535))),
    onRcptTo: ({ address }, _, done) =>
      done(address.startsWith('gone@') ? refusal(550) : address.startsWith('busy@') ? refusal(451) : undefined),
    onData(stream, { envelope }, done) {
      let raw = '';
      stream
        .on('data', (bytes) => (raw += bytes))
        .on('end', () => {
          received.push({ raw, to: envelope.rcptTo.map(({ address }) => address) });
          done();
          arrival.resolve();
          arrival = Promise.withResolvers();
        });
    },
  }).on('error', () => {});
  await once(server.listen(0, HOST), 'listening');
  afterTest(() => new Promise((resolve) => server.close(resolve)));
  const { port } = server.server.address();
  return {
    received,
    async next() {
      if (received.length === 0) await arrival.promise;
      return received.shift();
    },
    settings: { host: HOST, port, user: USER, password_env: 'POST', ...(certificate && { security: 'tls' }) },
  };
}
