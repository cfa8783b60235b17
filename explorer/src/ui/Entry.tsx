interface Props {
  label: string;
  value: string | undefined;
  placeholder: string;
  /** For a field that the user has just asked for. */
  takesFocus?: boolean;
  onCommit: (value: string | undefined) => void;
}

const select = (input: HTMLInputElement | null) => input?.select();

/** A text field whose value counts on Enter or on leaving it. */
export function Entry({ label, value = "", placeholder, takesFocus, onCommit }: Props) {
  const commit = (typed: string) => typed.trim() !== value && onCommit(typed.trim() || undefined);
  return (
    <label className="field">
      <span>{label}</span>
      <input
        key={value}
        ref={takesFocus ? select : undefined}
        defaultValue={value}
        placeholder={placeholder}
        spellCheck={false}
        onBlur={(event) => commit(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget.value)}
      />
    </label>
  );
}
