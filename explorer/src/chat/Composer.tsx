import { ArrowUp, Paperclip } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "../ui/IconButton";
import { type Talk, useOffer } from "./talk";

export function Composer({ talk }: { talk: Talk }) {
  const [text, setText] = useState("");
  const picker = useRef<HTMLInputElement>(null);
  const ready = text.trim() !== "" && !talk.busy;
  const send = async () => {
    if (!ready) return;
    setText("");
    if (!(await talk.ask(text.trim()))) setText((typed) => typed || text);
  };
  return (
    <div className="composer">
      <textarea
        id="question"
        aria-label="Ask about your lineage"
        placeholder="Ask about your lineage"
        rows={2}
        maxLength={useOffer()?.limits.message_characters}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape") event.currentTarget.blur();
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) talk.upload([...target.files]);
          target.value = "";
        }}
      />
      <IconButton
        icon={Paperclip}
        label="Upload files"
        disabled={talk.busy}
        onClick={() => picker.current?.click()}
      />
      <IconButton
        icon={ArrowUp}
        label="Send"
        className="icon-button primary"
        disabled={!ready}
        onClick={send}
      />
    </div>
  );
}
