import type { ReactNode } from "react";
import { Doorway } from "@/components/shell/doorway";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";

export default function NotFound(): ReactNode {
  return (
    <Doorway title="Page not found" description="Nothing lives at this address. The link may be mistyped.">
      <Button asChild>
        <Link href="/">Go to the start</Link>
      </Button>
    </Doorway>
  );
}
