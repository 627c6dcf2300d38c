import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";

/** Without `href` there is nothing to download yet. */
export function DownloadLink({ href, children }: { href?: string; children: string }): ReactNode {
  const label = (
    <>
      <Download className="text-faint" /> {children}
    </>
  );
  if (!href) return <Button disabled>{label}</Button>;
  return (
    <Button asChild>
      <a href={href} download>
        {label}
      </a>
    </Button>
  );
}
