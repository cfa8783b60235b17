interface Props {
  label: string;
  value: string;
  options: [value: string, text: string][];
  onChange: (value: string) => void;
}

/** One of too many options to stand side by side. */
export function Select({ label, value, options, onChange }: Props) {
  const listed = options.some(([option]) => option === value) ? options : [[value, value], ...options];
  return (
    <label className="field">
      <span>{label}</span>
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {listed.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
