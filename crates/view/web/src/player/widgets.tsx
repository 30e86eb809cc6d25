// The small controls above a picture.

export function Choice({
  label,
  options,
  value,
  onChange,
}: {
  label: string;
  options: string[];
  value: string;
  onChange(value: string): void;
}) {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {options.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

export function Swatches({ colours }: { colours: string[][] }) {
  return (
    <span class="legend">
      {colours.map(([name, background]) => (
        <span key={name}>
          <i style={{ background }} />
          {name}
        </span>
      ))}
    </span>
  );
}
