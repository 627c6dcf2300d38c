"use client";

import { useQuery } from "@tanstack/react-query";
import { LifeBuoy, Search, SearchX } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { FormEvent, ReactNode } from "react";
import { api } from "@/components/data/api";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Input } from "@/components/ui/controls";
import { TextLink } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { EmptyState, Pending } from "@/components/ui/states";
import { Mono } from "@/components/ui/text";
import type { Finding } from "@/lib/contracts/support";
import { RefusalFacts } from "./refusals";
import { SupportPanel } from "./support-panel";

const ADDRESS = { search: parseAsString.withDefault(""), tenant: parseAsString };

interface FoundProps {
  search: string;
  finding: Finding;
  chosen: string | null;
  onChoose: (tenant: string) => void;
}

function Found({ search, finding: { by, tenants, refusal }, chosen, onChoose }: FoundProps): ReactNode {
  const tenant = tenants.length === 1 ? tenants[0] : tenants.find(({ id }) => id === chosen);
  if (tenants.length === 0) {
    return (
      <Card>
        <EmptyState icon={SearchX} title="Nothing found">
          {by === "refusal"
            ? "No tenant has this call. It may still be running, or have come with a key that Sluice never issued."
            : "No tenant has this ID or name, and no member has this address."}
        </EmptyState>
      </Card>
    );
  }
  return (
    <>
      {tenants.length > 1 && (
        <div role="group" aria-label="Tenants found" className="flex flex-wrap gap-2">
          {tenants.map(({ id, name }) => (
            <Button
              key={id}
              aria-pressed={id === tenant?.id}
              variant={id === tenant?.id ? "primary" : undefined}
              onClick={() => onChoose(id)}
            >
              {name ? `${name} (${id})` : id}
            </Button>
          ))}
        </div>
      )}
      {tenant && (
        <>
          <p className="flex flex-wrap items-baseline gap-x-2.5 border-b pb-3">
            <span className="text-lg font-semibold tracking-tight">{tenant.name ?? tenant.id}</span>
            <Mono>{tenant.id}</Mono>
            <span className="ml-auto">
              <TextLink href={`/tenants/${tenant.id}`}>Open tenant</TextLink>
            </span>
          </p>
          {by === "call" && (
            <Notice action={<TextLink href={`/calls?search=${search}`}>Open call</TextLink>}>
              Sluice did not refuse this call.
            </Notice>
          )}
          {by === "refusal" && !refusal && (
            <Notice>This call was refused. It is not in the sample below, but others like it may be.</Notice>
          )}
          {refusal && (
            <Section title="This call was refused">
              <Card className="p-4">
                <RefusalFacts tenant={tenant.id} refusal={refusal} />
              </Card>
            </Section>
          )}
          <SupportPanel key={tenant.id} tenant={tenant.id} />
        </>
      )}
    </>
  );
}

export function SupportPage(): ReactNode {
  const [{ search, tenant }, setAddress] = useQueryStates(ADDRESS, { history: "push" });
  const query = useQuery({
    queryKey: ["support-search", search],
    queryFn: () => api.findTenants({ query: { search } }),
    enabled: search !== "",
  });
  const { data, refetch } = query;
  function find(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const typed = String(new FormData(event.currentTarget).get("search")).trim();
    void (typed && typed === search ? refetch() : setAddress({ search: typed, tenant: null }));
  }
  return (
    <>
      <PageHeader
        title="Diagnose"
        description="What blocks a tenant's calls, until when, and what mends it."
      />
      <form role="search" onSubmit={find} className="flex max-w-xl gap-2">
        <div className="min-w-0 flex-1">
          <Input
            key={search}
            name="search"
            type="search"
            aria-label="Tenant, mail address or call ID"
            placeholder="Tenant, mail address or call ID"
            defaultValue={search}
            maxLength={320}
            leading={<Search />}
          />
        </div>
        <Button type="submit">Find</Button>
      </form>
      {data ? (
        <Found
          search={search}
          finding={data}
          chosen={tenant}
          onChoose={(id) => void setAddress({ tenant: id })}
        />
      ) : (
        <Card>
          {!search && (
            <EmptyState icon={LifeBuoy} title="Whose calls stopped working?">
              Paste the writer&apos;s mail address, or the call ID of any answer, even a refusal.
            </EmptyState>
          )}
          {search && <Pending bare query={query} className="h-48" />}
        </Card>
      )}
    </>
  );
}
