import { type Ref, shortName } from "../../model/names";
import { count } from "../../model/wording";
import { RefLink } from "../../ui/Links";

/** A chain of columns, folded. */
export function Way({ path }: { path: Ref[] }) {
  const [first, second] = path;
  if (!first || !second) return null;
  return (
    <details>
      <summary>
        From {shortName(first)}, in {count(path.length - 1, "hop")}
      </summary>
      <ol className="way">
        {path.map((ref, index) => (
          <li key={index}>
            <RefLink to={ref} />
          </li>
        ))}
      </ol>
    </details>
  );
}
