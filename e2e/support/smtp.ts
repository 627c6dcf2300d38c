import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { until } from "./until";

export type Smtp = Awaited<ReturnType<typeof startSmtp>>;

interface Received {
  to: string[];
  from: { name: string; address: string };
  subject: string;
  text: string;
  /** The first in its text. */
  link: string;
}

/** A mail server on loopback. Give its `env` to `startStack`. It refuses addresses at refused.test. */
export async function startSmtp() {
  const unread: Received[] = [];
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS", "AUTH"],
    disableReverseLookup: true,
    closeTimeout: 100,
    onRcptTo: ({ address }, _session, done) =>
      done(address.endsWith("@refused.test") ? new Error("No such mailbox") : null),
    onData(stream, { envelope }, done) {
      simpleParser(stream).then(({ from, subject, text }) => {
        const to = envelope.rcptTo.map(({ address }) => address);
        unread.push({ to, from: from.value[0], subject, text, link: /https?:\S+/.exec(text)?.[0] as string });
        done();
      }, done);
    },
  });
  const listener = server.listen(0, "127.0.0.1");
  await once(listener, "listening");
  return {
    env: {
      SMTP_URL: `smtp://127.0.0.1:${(listener.address() as AddressInfo).port}`,
      SLUICE_MAIL_FROM: "llm@example.com",
    },
    unread,
    /** Waits for the oldest unread mail to `address`, and takes it. */
    async take(address: string) {
      const mail = await until(() => unread.find(({ to }) => to.includes(address)));
      unread.splice(unread.indexOf(mail), 1);
      return mail;
    },
    stop: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
