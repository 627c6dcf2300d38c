import { type ComponentProps, useRef, useState } from "react";
import type { ChartActions } from "./series";

/** A smaller move is the slip of a click. */
const DRAG_PIXELS = 8;

interface Gestures {
  /** To be told which point the tooltip shows, whether by pointer or by arrow keys. */
  onActive: (index: number | undefined) => void;
  /** The first and last point under a drag. */
  dragged?: [number, number];
  handlers: ComponentProps<"div">;
}

/** A click, a second tap or Enter opens the point shown; a drag with the mouse zooms. */
export function useGestures<Point>(points: Point[], { open, onZoom }: ChartActions<Point>): Gestures {
  const active = useRef<number>(undefined);
  const tapped = useRef<number>(undefined);
  const pressed = useRef<{ index?: number; x: number; touch: boolean }>(undefined);
  const [dragged, setDragged] = useState<[number, number]>();
  function openActive(): void {
    const point = points[active.current ?? -1];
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
      openActive();
    },
    onPointerDown: ({ clientX, pointerType }) => {
      pressed.current = { index: active.current, x: clientX, touch: pointerType === "touch" };
    },
    onMouseMove: ({ clientX, buttons }) => {
      const { index, x, touch } = pressed.current ?? {};
      const now = active.current;
      if (!onZoom || buttons !== 1 || touch || index === undefined || now === undefined) return;
      const moved = index !== now && Math.abs(clientX - x!) > DRAG_PIXELS;
      setDragged(moved ? [Math.min(index, now), Math.max(index, now)] : undefined);
    },
    onMouseLeave: release,
    onClick: ({ clientX }) => {
      const [first, last] = dragged?.map((index) => points[index]) ?? [];
      // A finger cannot hover, so its first tap only shows the figures.
      const firstTap =
        pressed.current?.touch && Math.abs(clientX - (tapped.current ?? Infinity)) > DRAG_PIXELS;
      tapped.current = clientX;
      release();
      if (first && last) onZoom?.(first, last);
      else if (!firstTap) openActive();
    },
  };
  return { onActive: (index) => void (active.current = index), dragged, handlers };
}
