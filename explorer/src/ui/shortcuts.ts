import { useEffect, useEffectEvent } from "react";

/** Single keys that work anywhere but in a field or a dialog. "mod+k" is Ctrl or Command, and works in fields too. */
export function useShortcuts(actions: Record<string, () => void>) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const modified = event.ctrlKey || event.metaKey;
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    const action = modified
      ? actions[`mod+${event.key}`]
      : typing || event.altKey
        ? null
        : actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
