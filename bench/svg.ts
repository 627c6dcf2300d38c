import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/lib/runtime/package-root";

/** Mid tones, which stand out from white and from black, since the page behind may be either. */
export const COLOURS = {
  ink: "#768390",
  blue: "#3b82f6",
  red: "#e5484d",
  amber: "#c9922e",
  green: "#30a46c",
  violet: "#8e6cef",
  teal: "#12a5b4",
  pink: "#d6409f",
};

export const short = (value: number): number => Number(value.toFixed(1));

export const text = (x: number, y: number, words: string, attributes = ""): string =>
  `<text x="${short(x)}" y="${short(y)}" ${attributes}>${words}</text>`;

export const box = (x: number, y: number, width: number, height: number, colour: string): string =>
  `<rect x="${short(x)}" y="${short(y)}" width="${short(width)}" height="${short(height)}" fill="${colour}"/>`;

export const dashes = (x: number, top: number, height: number): string =>
  `<path d="M${short(x)} ${top}v${height}" stroke="${COLOURS.ink}" stroke-dasharray="3 3"/>`;

export interface Chart {
  title: string;
  width: number;
  height: number;
  marks: string[];
}

/** Into the manual's images. */
export function saveChart(name: string, { title, width, height, marks }: Chart): void {
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="${COLOURS.ink}">`,
    `<title>${title}</title>`,
    ...marks,
    "</svg>\n",
  ];
  writeFileSync(join(PACKAGE_ROOT, `docs/images/${name}.svg`), svg.join("\n"));
}
