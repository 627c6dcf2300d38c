import type { ReactNode } from "react";
import { type FieldValues, useForm, useWatch } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatZonedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog, type FormDialogProps } from "@/components/forms/form-dialog";
import { type Secret, SecretFormDialog } from "@/components/forms/secret-form-dialog";
import type { Invitation, Person } from "@/lib/contracts/people";
import type { Role } from "@/lib/contracts/permissions";
import { ROLE_HINTS, type Team } from "./teams";

export interface RowDialogProps<Row> {
  team: Team;
  row: Row;
  onClose: () => void;
}

interface Issued {
  email: string;
  url: string | null;
  expiresAt: string;
}

/** A form whose outcome is a link, which is shown unless it went by mail. */
function LinkDialog<Values extends FieldValues>(props: FormDialogProps<Values, Issued>): ReactNode {
  function secretOf({ email, url, expiresAt }: Issued): Secret | undefined {
    const description = `Send it to ${email} yourself. It works once, until ${formatZonedMinute(expiresAt)}, and is not shown again.`;
    return url ? { noun: "link", label: "Link", text: url, description } : undefined;
  }
  return (
    <SecretFormDialog
      {...props}
      done={({ email, url }) => (url ? undefined : `Mailed the invitation to ${email}`)}
      secretOf={secretOf}
    />
  );
}

function RoleField({ team }: { team: Team }): ReactNode {
  const chosen = useWatch<{ role: Role }, "role">({ name: "role" });
  return (
    <SelectField name="role" label="Role" hint={ROLE_HINTS[chosen]}>
      {team.roles.map((role) => (
        <option key={role} value={role}>
          {capitalise(role)}
        </option>
      ))}
    </SelectField>
  );
}

export function InviteDialog({ team, onClose }: Omit<RowDialogProps<never>, "row">): ReactNode {
  return (
    <LinkDialog
      title="Invite someone"
      description="They have seven days to accept."
      submitLabel="Invite"
      form={useForm({ defaultValues: { email: "", role: team.defaultRole } })}
      save={({ email, role }) => team.invite(email, role)}
      onClose={onClose}
    >
      <TextField name="email" label="Email" type="email" placeholder="name@example.com" />
      <RoleField team={team} />
    </LinkDialog>
  );
}

export function ResendDialog({ team, row, onClose }: RowDialogProps<Invitation>): ReactNode {
  return (
    <LinkDialog
      title={`Invite ${row.email} again?`}
      description="The new link lasts seven days, and the old one stops working."
      submitLabel="Resend"
      form={useForm()}
      save={() => team.resend(row.id)}
      onClose={onClose}
    />
  );
}

export function RevokeDialog({ team, row, onClose }: RowDialogProps<Invitation>): ReactNode {
  return (
    <ConfirmDialog
      title={`Revoke the invitation of ${row.email}?`}
      description="Its link stops working."
      submitLabel="Revoke invitation"
      done="Revoked the invitation"
      save={() => team.revoke(row.id)}
      onClose={onClose}
    />
  );
}

export function RoleDialog({ team, row, onClose }: RowDialogProps<Person>): ReactNode {
  return (
    <FormDialog
      title={`Change the role of ${row.name}`}
      description="It applies from their next request."
      submitLabel="Change role"
      done="Changed the role"
      form={useForm({ defaultValues: { role: row.role } })}
      save={({ role }) => team.setRole(row.id, role)}
      onClose={onClose}
    >
      <RoleField team={team} />
    </FormDialog>
  );
}

export function ResetDialog({ row, onClose }: RowDialogProps<Person>): ReactNode {
  return (
    <LinkDialog
      title={`Reset the password of ${row.name}?`}
      description="Whoever opens the link can set a new password and sign in as this person. Until then nothing changes."
      submitLabel="Make link"
      form={useForm()}
      save={async () => ({
        email: row.email,
        ...(await api.createResetLink({ params: { person: row.id } })),
      })}
      onClose={onClose}
    />
  );
}

export function RemoveDialog({ team, row, onClose }: RowDialogProps<Person>): ReactNode {
  return (
    <ConfirmDialog
      title={`Remove ${row.name}?`}
      description={`${row.email} loses access at once, and their open invitations are revoked. API keys that they issued keep working.`}
      submitLabel="Remove"
      done={`Removed ${row.name}`}
      save={() => team.remove(row.id)}
      onClose={onClose}
    />
  );
}
