import { CONSOLE, PORTAL, type Section, TENANT } from "@/components/shell/pages";

const listed = (area: "console" | "portal", base: string, sections: Section[]) =>
  sections.flatMap(({ label, pages }) =>
    pages.map((page) => ({ ...page, section: label, area, url: base + page.path })),
  );

/** Every page inside the frame, from the tables of pages. */
export const pagesOf = (tenant: string) => [
  ...listed("console", "", CONSOLE),
  ...listed("console", `/tenants/${tenant}`, TENANT),
  ...listed("portal", `/portal/${tenant}`, PORTAL),
];
