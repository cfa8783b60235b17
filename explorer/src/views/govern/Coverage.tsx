import { ALL, useAnswer, useVersions } from "../../api/questions";
import { useView } from "../../model/location";
import { count, percent, timeText } from "../../model/wording";
import { ViewLink } from "../../ui/Links";
import { Answer } from "../../ui/Notices";

export interface Covered {
  columns: number;
  traced: number;
  datasets: number;
  owned: number;
  spots: number;
}

type Point = Covered & { at: string };

export function Coverage({ now }: { now: Covered }) {
  const whole = !useView().dataset && now.datasets > 0;
  return (
    <section className="coverage" aria-label="Coverage">
      <Share part={now.traced} of={now.columns} noun="column" being="traced" />
      <Share part={now.owned} of={now.datasets} noun="dataset" being="owned" />
      {whole && <OverTime />}
    </section>
  );
}

function Share({ part, of, noun, being }: { part: number; of: number; noun: string; being: string }) {
  return (
    <p>
      <span>
        <b>{percent(part, of)}</b> {being}
      </span>
      <small>
        {part.toLocaleString("en")} of {count(of, noun)}
      </small>
    </p>
  );
}

/** From the time that History compares with, or else from the graph's first version. */
function OverTime() {
  const first = useVersions().data?.versions.at(-1)?.at;
  const since = useView().since ?? first;
  const history = useAnswer<{ points: Point[] }>("coverage", since ? { since, limit: ALL } : null);
  return (
    since && (
      <Answer to={history}>
        {({ points }) => <Trend points={points.filter(({ columns }) => columns > 0)} />}
      </Answer>
    )
  );
}

/** One bar for each moment, on a scale from none to all. */
function Trend({ points }: { points: Point[] }) {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first === last) return null;
  return (
    <figure>
      <figcaption>Columns traced, over time</figcaption>
      <div className="trend">
        {points.map(({ at, traced, columns, spots }) => {
          const label = `${timeText(at)}: ${percent(traced, columns)} traced, ${count(spots, "blind spot")}`;
          return (
            <ViewLink key={at} change={{ at }} title={label} aria-label={label}>
              <i style={{ height: `${(100 * traced) / columns}%` }}>{percent(traced, columns)}</i>
            </ViewLink>
          );
        })}
      </div>
      <div className="item-head">
        {[first, last].map(({ at }) => (
          <small key={at}>{timeText(at).slice(0, 16)}</small>
        ))}
      </div>
    </figure>
  );
}
