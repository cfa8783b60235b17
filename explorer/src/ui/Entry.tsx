interface Props {
  label: string;
  value: string | undefined;
  placeholder: string;
  onCommit: (value: string | undefined) => void;
}

/** A text field whose value counts on Enter or on leaving it. */
export function Entry({ label, value = "", placeholder, onCommit }: Props) {
  const commit = (typed: string) => typed.trim() !== value && onCommit(typed.trim() || undefined);
  return (
    <label className="field">
      <span>{label}</span>
      <input
        key={value}
        defaultValue={value}
        placeholder={placeholder}
        spellCheck={false}
        onBlur={(event) => commit(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget.value)}
      />
    </label>
  );
}
