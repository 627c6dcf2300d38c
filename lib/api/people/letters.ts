import { readPreferences } from "@/lib/catalog/preferences";
import { hasSmtp, type Mail } from "@/lib/stores/mail";
import type { Transaction } from "@/lib/stores/postgres";

/** The name under which Sluice deals with an operator or a tenant's person, and whether it may mail them. */
export async function senderFor(
  tx: Transaction,
  isOperator: boolean,
): Promise<{ sender: string; mails: boolean }> {
  const { name, tenantMail } = await readPreferences(tx, "portal");
  return { sender: isOperator ? "Sluice" : name, mails: hasSmtp() && (isOperator || tenantMail) };
}

export function invitationMail(sender: string, to: string, place: string, role: string, url: string): Mail {
  const text = [
    `You are invited to join ${place}, with the role ${role}. To accept, open this link:`,
    url,
    "It works once, for seven days. If you did not expect it, ignore this mail.",
  ];
  return { sender, to, subject: `Join ${place}`, text: text.join("\n\n") };
}

export function resetMail(sender: string, to: string, url: string): Mail {
  const text = [
    `To choose a new password for ${sender}, open this link:`,
    url,
    "It works once, for an hour. If you did not ask for it, ignore this mail and your password stays as it is.",
  ];
  return { sender, to, subject: `Reset your password for ${sender}`, text: text.join("\n\n") };
}
