import { type ReactNode, useState } from "react";

export function Section({ title, total, children }: { title: string; total?: number; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <h3>
        {title}
        {total !== undefined && <span>{total.toLocaleString("en")}</span>}
      </h3>
      {children}
    </section>
  );
}

const STEP = 25;

/** A titled list that grows on request. An empty one is left out, unless there is something to say of that. */
export function List<T>(props: {
  title: string;
  items: T[];
  none?: string;
  children: (item: T) => ReactNode;
}) {
  const { title, items, none, children } = props;
  const [shown, setShown] = useState(STEP);
  if (!items.length && !none) return null;
  return (
    <Section title={title} total={items.length}>
      {!items.length && <p className="muted">{none}</p>}
      <ul className="items">
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {items.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown + 4 * STEP)}>
          Show more ({items.length - shown} left)
        </button>
      )}
    </Section>
  );
}
