"use client";

import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, useState } from "react";
import { leaveForSignIn } from "@/components/access/to-sign-in";
import { hasCode } from "./api";

function leaveIfSignedOut(error: Error): void {
  if (hasCode(error, "unauthenticated")) leaveForSignIn();
}

function createQueryClient(): QueryClient {
  const client: QueryClient = new QueryClient({
    queryCache: new QueryCache({ onError: leaveIfSignedOut }),
    // One change can show in many views, so each refreshes them all before it counts as done.
    mutationCache: new MutationCache({
      onError: leaveIfSignedOut,
      onSuccess: () => client.invalidateQueries(),
    }),
    // Sluice may run on this very machine, so being offline is no reason to hold a request back.
    defaultOptions: {
      queries: {
        networkMode: "always",
        staleTime: 1000,
        retry: (failures, error) => failures < 1 && hasCode(error, "unavailable"),
      },
      mutations: { networkMode: "always", gcTime: 0 },
    },
  });
  return client;
}

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <NuqsAdapter>{children}</NuqsAdapter>
    </QueryClientProvider>
  );
}
