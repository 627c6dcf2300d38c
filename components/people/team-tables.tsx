import { useQuery } from "@tanstack/react-query";
import { Ban, LockKeyhole, Plus, Send, UserCog, UserMinus, Users } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { Permitted, useCan, useInPortal, usePrincipal } from "@/components/access/principal";
import { formatDate } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { type MenuAction, menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { Invitation, Person } from "@/lib/contracts/people";
import type { Role } from "@/lib/contracts/permissions";
import {
  InviteDialog,
  RemoveDialog,
  ResendDialog,
  ResetDialog,
  RevokeDialog,
  RoleDialog,
  type RowDialogProps,
} from "./dialogs";
import type { Team } from "./teams";

type RowAction<Row> = Omit<MenuAction, "onSelect"> & { Dialog: ComponentType<RowDialogProps<Row>> };

const ROLE: Column<{ role: Role }> = { header: "Role", width: "w-24", cell: ({ role }) => capitalise(role) };

const CHANGE_ROLE = { label: "Change role", icon: UserCog, Dialog: RoleDialog };
const RESET = { label: "Reset password", icon: LockKeyhole, Dialog: ResetDialog };
const REMOVE = { label: "Remove", icon: UserMinus, danger: true, Dialog: RemoveDialog };
const INVITATION_ACTIONS = [
  { label: "Resend", icon: Send, Dialog: ResendDialog },
  { label: "Revoke", icon: Ban, danger: true, Dialog: RevokeDialog },
];

/** The column of menus, for those who may use them, and the dialog that one has opened. */
function useRowActions<Row extends { email: string }>(
  team: Team,
  actions: RowAction<Row>[],
): { menu: Column<Row> | false; dialog: ReactNode } {
  const [dialog, opener] = useDialog();
  const menu = menuColumn<Row>(
    ({ email }) => email,
    (row) => actions.map(({ Dialog, ...action }) => ({ ...action, onSelect: opener(Dialog, { team, row }) })),
  );
  return { menu: useCan()(team.write) && menu, dialog };
}

function PersonCell({ id, name, email }: Person): ReactNode {
  return (
    <>
      <span className="flex items-center gap-2">
        <span title={name} className="truncate font-medium">
          {name}
        </span>
        {id === usePrincipal().user?.id && <Badge>You</Badge>}
      </span>
      <span title={email} className="block truncate text-xs text-muted">
        {email}
      </span>
    </>
  );
}

const PERSON_COLUMNS: Column<Person>[] = [
  { header: "Person", cell: (person) => <PersonCell {...person} /> },
  ROLE,
  {
    header: "Joined",
    width: "w-48",
    from: "sm",
    kind: "number",
    cell: ({ createdAt }) => <Faint>{formatDate(createdAt)}</Faint>,
  },
];

function expiry({ expiresAt }: Invitation): ReactNode {
  return new Date(expiresAt) > new Date() ? (
    <Faint>{formatDate(expiresAt)}</Faint>
  ) : (
    <Badge tone="warn">Expired</Badge>
  );
}

const INVITATION_COLUMNS: Column<Invitation>[] = [
  { header: "Email", cell: ({ email }) => <span title={email}>{email}</span> },
  ROLE,
  {
    header: "Sent",
    width: "w-20",
    from: "sm",
    cell: ({ mailed }) => <Faint>{mailed ? "By mail" : "As a link"}</Faint>,
  },
  { header: "Expires", width: "w-28", from: "sm", kind: "number", cell: expiry },
];

export function InviteButton({ team, quiet }: { team: Team; quiet?: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Permitted to={team.write}>
      <Button variant={quiet ? "secondary" : "primary"} onClick={() => setOpen(true)}>
        <Plus /> Invite
      </Button>
      {open && <InviteDialog team={team} onClose={() => setOpen(false)} />}
    </Permitted>
  );
}

export function PeopleTable({ team }: { team: Team }): ReactNode {
  const query = useQuery({ queryKey: team.key, queryFn: team.people });
  const [can, inPortal] = [useCan(), useInPortal()];
  const resets = can("people:write") && !inPortal;
  const { menu, dialog } = useRowActions(team, [CHANGE_ROLE, ...(resets ? [RESET] : []), REMOVE]);
  return (
    <>
      <DataTable
        label={team.label}
        columns={[...PERSON_COLUMNS, menu]}
        query={query}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Users} title="Nobody here yet">
            People appear here once they accept an invitation.
          </EmptyState>
        }
      />
      {dialog}
    </>
  );
}

export function OpenInvitations({ team }: { team: Team }): ReactNode {
  const query = useQuery({ queryKey: [...team.key, "invitations"], queryFn: team.invitations });
  const { menu, dialog } = useRowActions(team, INVITATION_ACTIONS);
  return (
    <>
      {Boolean(query.data?.items.length || query.error) && (
        <Section title="Invitations">
          <DataTable
            label="Invitations"
            columns={[...INVITATION_COLUMNS, menu]}
            query={query}
            rowKey={({ id }) => id}
            empty={null}
          />
        </Section>
      )}
      {dialog}
    </>
  );
}
