import type { MouseEvent, ReactNode } from "react";
import { Card } from "./card";
import { cn } from "./cn";
import { ErrorCard, type Loadable, Skeleton } from "./states";

const VISIBLE_FROM = { sm: "max-sm:hidden", md: "max-md:hidden", lg: "max-xl:hidden" };
const SKELETON_ROWS = ["loading 1", "loading 2", "loading 3"];

export interface Column<Row> {
  header: string;
  /** Drawn in place of the header's text. */
  heading?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Columns keep their widths while rows load; those without one share what is left. */
  width?: `${"" | "sm:" | "md:"}w-${number}`;
  /** "number" aligns digits on the right; "actions" shows its header to screen readers only. */
  kind?: "number" | "actions";
  /** The narrowest screen that has room for this column. */
  from?: keyof typeof VISIBLE_FROM;
}

interface DataTableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  query: Loadable<{ items: Row[] }>;
  rowKey: (row: Row) => string | number;
  /** Marks the row that the rest of the page is about. */
  currentKey?: string;
  empty: ReactNode;
  /** A shortcut for the mouse. For the keyboard, a cell must hold a link or button that does the same. */
  onOpen?: (row: Row) => void;
  footer?: ReactNode;
}

function cellClasses<Row>({ kind, from }: Column<Row>): string {
  return cn(
    "truncate px-2.5 text-left sm:px-3 sm:first:pl-4 sm:last:pr-4",
    kind === "number" && "text-right tabular-nums",
    kind === "actions" && "w-12 pl-0 text-right text-clip sm:pl-0 sm:last:pr-3",
    from && VISIBLE_FROM[from],
  );
}

function isPlainClick({ target, currentTarget }: MouseEvent): boolean {
  // React bubbles clicks out of a row's menus and dialogs too, though they are drawn elsewhere.
  const inRow =
    target instanceof Element && currentTarget.contains(target) && !target.closest("a, button, label");
  return inRow && !getSelection()?.toString();
}

export function DataTable<Row>(props: DataTableProps<Row>): ReactNode {
  const { label, query, rowKey, currentKey, empty, onOpen, footer } = props;
  const columns = props.columns.filter((column) => column !== false);
  const rows = query.data?.items;
  if (!rows && query.error) {
    return <ErrorCard query={query} />;
  }
  if (rows?.length === 0) return <Card>{empty}</Card>;

  const cells = (content: (column: Column<Row>) => ReactNode): ReactNode =>
    columns.map((column) => (
      <td key={column.header} className={cn("h-11 py-1.5", cellClasses(column))}>
        {content(column)}
      </td>
    ));
  return (
    <Card data-unsized={!rows || undefined} className="overflow-hidden">
      <table aria-label={label} aria-busy={!rows} className="w-full table-fixed">
        <thead className="bg-wash text-xs text-muted">
          <tr>
            {columns.map((column) => (
              <th key={column.header} className={cn("h-9 font-medium", cellClasses(column), column.width)}>
                <span className={cn(column.kind === "actions" && "sr-only")}>
                  {column.heading ?? column.header}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="*:border-t">
          {rows?.map((row) => (
            <tr
              key={rowKey(row)}
              aria-current={rowKey(row) === currentKey || undefined}
              className={cn("aria-[current]:bg-accent/6", onOpen && "cursor-pointer hover:bg-wash")}
              onClick={(event) => isPlainClick(event) && onOpen?.(row)}
            >
              {cells((column) => column.cell(row))}
            </tr>
          )) ??
            SKELETON_ROWS.map((key) => (
              <tr key={key}>{cells(({ kind }) => kind !== "actions" && <Skeleton className="w-3/5" />)}</tr>
            ))}
        </tbody>
      </table>
      {footer}
    </Card>
  );
}

/** The empty state of a small table among others. */
export function NoRows({ children }: { children: string }): ReactNode {
  return <p className="grid h-20 place-items-center text-faint">{children}</p>;
}

/** The first cell of a row that opens a dialog. */
export function RowButton({ onClick, children }: { onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <button
      type="button"
      onClick={onClick}
      className="max-w-full truncate rounded-sm align-middle font-medium"
    >
      {children}
    </button>
  );
}

/** A table's footer that says what the rows leave out. */
export function TableNote({ children }: { children: ReactNode }): ReactNode {
  return <p className="border-t px-4 py-2 text-xs text-muted">{children}</p>;
}
