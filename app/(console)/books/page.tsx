import type { Metadata } from "next";

export { BooksPage as default } from "@/components/books/books-page";

export const metadata: Metadata = { title: "Books" };
