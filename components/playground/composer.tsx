import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { CONTROL } from "@/components/ui/controls";

export const PROSE_CONTROL = cn(CONTROL, "h-auto py-1.5 sm:h-auto");

interface ComposerProps {
  running: boolean;
  ready: boolean;
  onSend: (question: string) => void;
  onStop: () => void;
}

export function Composer({ running, ready, onSend, onStop }: ComposerProps): ReactNode {
  const [draft, setDraft] = useState("");
  function send(): void {
    if (running || !ready || !draft.trim()) return;
    onSend(draft);
    setDraft("");
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") onStop();
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }
  return (
    <div className="flex items-end gap-2 border-t p-3">
      <textarea
        aria-label="Message"
        rows={2}
        placeholder="Enter sends, Shift+Enter starts a new line"
        className={cn(PROSE_CONTROL, "resize-none")}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <Button
        variant={running ? "secondary" : "primary"}
        className="w-20"
        disabled={!ready}
        onClick={running ? onStop : send}
      >
        {running ? <Square /> : <ArrowUp />} {running ? "Stop" : "Send"}
      </Button>
    </div>
  );
}
