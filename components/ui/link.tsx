import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";

type LinkProps = ComponentProps<typeof NextLink>;

/** Every page is drawn on request, so prefetching would save nothing, and cost the server a request a link. */
export function Link(props: LinkProps): ReactNode {
  return <NextLink prefetch={false} {...props} />;
}

export function TextLink(props: LinkProps): ReactNode {
  return (
    <Link
      {...props}
      className="rounded-sm font-medium whitespace-nowrap text-accent underline-offset-2 in-[p]:underline hover:underline"
    />
  );
}

/** The first cell of a row that has a page of its own. */
export function RowLink(props: LinkProps): ReactNode {
  return <Link {...props} className="rounded-sm font-medium" />;
}
