"use client";

import Image from "next/image";
import { createContext, type ReactNode, useContext } from "react";
import type { Brand } from "@/lib/contracts/portal";

export const SLUICE: Brand = { name: "Sluice", logo: null };
// Spelt out, so that the sign-in page need not load the API's client.
const LOGO_PATH = "/api/v1/portal/logo";

const BrandContext = createContext(SLUICE);

export function BrandProvider({ brand, children }: { brand: Brand; children: ReactNode }): ReactNode {
  return <BrandContext value={brand}>{children}</BrandContext>;
}

export function useBrandName(): string {
  return useContext(BrandContext).name;
}

function Mark({ name, logo }: Brand): ReactNode {
  if (!logo && name !== SLUICE.name) {
    return (
      <span
        aria-hidden
        className="grid size-6 shrink-0 place-items-center rounded-md bg-ink text-xs text-canvas"
      >
        {[...name][0]}
      </span>
    );
  }
  return (
    <Image
      src={logo ? `${LOGO_PATH}?version=${logo}` : "/icon.svg"}
      alt=""
      width={24}
      height={24}
      className="size-6 shrink-0 rounded-sm object-contain"
      loading="eager"
      unoptimized
    />
  );
}

/** The operator's name and logo, unless `brand` gives others. */
export function Logo({ brand }: { brand?: Brand }): ReactNode {
  const operators = useContext(BrandContext);
  const shown = brand ?? operators;
  return (
    <span className="inline-flex max-w-full min-w-0 items-center gap-2 text-[15px] font-semibold tracking-tight">
      <Mark {...shown} />
      <span className="truncate">{shown.name}</span>
    </span>
  );
}
