import { redirect } from "next/navigation";

/** Where the operator's copy of a tenant's alert leads. */
export default async function TenantsCase({ params }: { params: Promise<{ case: string }> }): Promise<never> {
  redirect(`/cases/${encodeURIComponent((await params).case)}`);
}
