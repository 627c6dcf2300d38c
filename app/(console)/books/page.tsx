export { BooksPage as default } from "@/components/books/books-page";
