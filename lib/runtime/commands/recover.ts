import { recoverAdmin } from "@/lib/api/people/resets";
import { besideInstallation } from "./beside";

export function recover(email: string): Promise<void> {
  return besideInstallation(async () => {
    const { url } = await recoverAdmin(email);
    console.log(
      `${email} is an admin. This link sets the password, and works once within an hour:\n\n  ${url}\n`,
    );
  });
}
