import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/controls";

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
      <TextArea
        aria-label="Message"
        rows={2}
        placeholder="Enter sends, Shift+Enter starts a new line"
        className="resize-none"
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
