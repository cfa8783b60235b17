export type Row = Record<string, string | null>;

export const Value = ({ value }: { value: string | null }) => value ?? <i className="muted">null</i>;

/** One row of the warehouse. */
export function Values({ row }: { row: Row }) {
  return (
    <dl className="pairs values">
      {Object.entries(row).map(([column, value]) => [
        <dt key={`${column} name`}>{column}</dt>,
        <dd key={`${column} value`}>
          <Value value={value} />
        </dd>,
      ])}
    </dl>
  );
}
