import { GeistMono } from "geist/font/mono";
import { GeistSans } from "geist/font/sans";
import type { Metadata } from "next";
import { ThemeProvider } from "next-themes";
import { headers } from "next/headers";
import { connection } from "next/server";
import type { ReactNode } from "react";
import { BrandProvider } from "@/components/shell/logo";
import { readBrand } from "./naming";
import { NONCE_HEADER } from "./page-request";
import "./globals.css";

export async function generateMetadata(): Promise<Metadata> {
  await connection();
  const { name } = await readBrand();
  return { title: { default: name, template: `%s · ${name}` }, robots: { index: false } };
}

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const nonce = (await headers()).get(NONCE_HEADER) ?? undefined;
  return (
    <html lang="en" className={`${GeistSans.variable} ${GeistMono.variable}`} suppressHydrationWarning>
      <body>
        <ThemeProvider attribute="class" disableTransitionOnChange nonce={nonce}>
          <BrandProvider brand={await readBrand()}>{children}</BrandProvider>
        </ThemeProvider>
      </body>
    </html>
  );
}
