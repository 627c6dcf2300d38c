import { Eye } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { usePrincipal } from "@/components/access/principal";
import { api, hasCode } from "@/components/data/api";
import { formatZonedMinute } from "@/components/format/times";
import { Button } from "@/components/ui/button";
import { messageOf } from "@/lib/core/errors";

/** A whole new page, so that nothing that was fetched with the other rights stays on screen. */
export function loadAfresh(path: string): Promise<never> {
  location.assign(path);
  return new Promise(() => {});
}

const backTo = (tenant: string): Promise<never> => loadAfresh(`/tenants/${tenant}/support`);

export function PortalViewBanner(): ReactNode {
  const { view, memberships } = usePrincipal();
  const [leaving, setLeaving] = useState(false);
  const viewed = useRef(view?.tenant);
  // Once it is over, the portal must not pass for what the tenant sees.
  useEffect(() => {
    if (viewed.current && !view && location.pathname.startsWith("/portal/")) void backTo(viewed.current);
    viewed.current = view?.tenant;
  }, [view]);
  if (!view) return null;
  async function leave(tenant: string): Promise<void> {
    setLeaving(true);
    try {
      await api.endPortalView();
    } catch (error) {
      if (!hasCode(error, "not_found")) {
        setLeaving(false);
        return void toast.error(messageOf(error));
      }
    }
    await backTo(tenant);
  }
  return (
    <section aria-label="Viewing as the tenant" className="sticky top-12 z-20 border-b bg-surface lg:top-0">
      <div className="flex items-center gap-2.5 bg-warn/10 px-4 py-2 sm:px-8">
        <Eye className="size-4 shrink-0 text-warn" />
        <p className="min-w-0 flex-1 wrap-anywhere">
          <strong className="font-semibold">Viewing as {memberships[0]?.name ?? view.tenant}.</strong>{" "}
          Read-only and audited, until{" "}
          <span suppressHydrationWarning>{formatZonedMinute(view.expiresAt)}</span>.
        </p>
        <Button busy={leaving} onClick={() => void leave(view.tenant)}>
          Stop viewing
        </Button>
      </div>
    </section>
  );
}
