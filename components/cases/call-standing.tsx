import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { Notice } from "@/components/ui/notice";
import { LinkToCase } from "./parts";

/** What has been refunded or corrected of a call, and the cases that it is in. Most calls have neither. */
export function CallStanding({ tenant, call }: { tenant: string; call: string }): ReactNode {
  const { data } = useQuery({
    queryKey: ["call-standing", call],
    queryFn: () => api.getCallStanding({ params: { tenant, call } }),
  });
  if (!data || (data.cases.length === 0 && data.corrected === "0")) return null;
  return (
    <Notice tone="accent">
      {data.cases.map(({ id, refunded }) => (
        <p key={id}>
          {refunded === "0" ? (
            "It is disputed in a case."
          ) : (
            <>
              <Amount of={refunded} /> of it was refunded.
            </>
          )}{" "}
          <LinkToCase id={id}>{id}</LinkToCase>
        </p>
      ))}
      {data.corrected !== "0" && (
        <p>
          A correction changed its charge by <Amount of={data.corrected} />.
        </p>
      )}
      {data.standing !== data.charged && (
        <p>
          The net charge is <Amount of={data.standing} />.
        </p>
      )}
    </Notice>
  );
}
