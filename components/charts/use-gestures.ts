import { type ComponentProps, type MouseEvent, useRef, useState } from "react";
import type { ChartActions } from "./series";

/** A smaller move is the slip of a click. */
const DRAG_PIXELS = 8;

/** What only Recharts knows. */
export interface Sight {
  /** The point that the tooltip shows, or -1. */
  active: number;
  plot?: { x: number; width: number };
}

interface Gestures {
  onSight: (sight: Sight) => void;
  /** The first and last point under a drag. */
  dragged?: [number, number];
  handlers: ComponentProps<"div">;
}

/** A click, a second tap or Enter opens a point; a drag with the mouse zooms. */
export function useGestures<Point>(points: Point[], { open, onZoom }: ChartActions<Point>): Gestures {
  const sight = useRef<Sight>({ active: -1 });
  const tapped = useRef<number>(undefined);
  const pressed = useRef<{ index: number; x: number; touch: boolean }>(undefined);
  const [dragged, setDragged] = useState<[number, number]>();
  // From the pointer itself, since the tooltip can lag behind a quick click.
  function indexAt({ clientX, currentTarget }: MouseEvent): number {
    const { plot } = sight.current;
    if (!plot) return -1;
    const fraction = (clientX - currentTarget.getBoundingClientRect().left - plot.x) / plot.width;
    return Math.floor(fraction * points.length);
  }
  function openAt(index: number): void {
    const point = points[index];
    if (point && open?.hint(point)) open.act(point);
  }
  function release(): void {
    pressed.current = undefined;
    setDragged(undefined);
  }
  const handlers: Gestures["handlers"] = {
    onKeyDownCapture: (event) => {
      if (event.key !== "Enter" || !open) return;
      // Recharts would hide the tooltip, and a dialog that opens would get the key too.
      event.stopPropagation();
      event.preventDefault();
      openAt(sight.current.active);
    },
    onPointerDown: (event) => {
      pressed.current = { index: indexAt(event), x: event.clientX, touch: event.pointerType === "touch" };
    },
    onMouseMove: (event) => {
      const start = pressed.current;
      if (!onZoom || event.buttons !== 1 || !start || start.touch) return;
      const ends = [start.index, indexAt(event)];
      const [first, last] = [Math.max(0, Math.min(...ends)), Math.min(points.length - 1, Math.max(...ends))];
      const moved = first < last && Math.abs(event.clientX - start.x) > DRAG_PIXELS;
      setDragged(moved ? [first, last] : undefined);
    },
    onMouseLeave: release,
    onClick: (event) => {
      const [first, last] = dragged?.map((index) => points[index]) ?? [];
      const index = indexAt(event);
      // A finger cannot hover, so its first tap only shows the figures.
      const firstTap = pressed.current?.touch && tapped.current !== index;
      tapped.current = index;
      release();
      if (first && last) onZoom?.(first, last);
      else if (!firstTap) openAt(index);
    },
  };
  return { onSight: (seen) => void (sight.current = seen), dragged, handlers };
}
