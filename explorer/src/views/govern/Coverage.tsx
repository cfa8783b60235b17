import { ALL, useAnswer } from "../../api/questions";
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
  const history = useAnswer<{ points: Point[] }>("coverage", { limit: ALL });
  const whole = !useView().dataset;
  return (
    <section className="coverage" aria-label="Coverage">
      <Share part={now.traced} of={now.columns} noun="column" being="traced" />
      <Share part={now.owned} of={now.datasets} noun="dataset" being="owned" />
      {whole && (
        <Answer to={history}>
          {({ points }) => <Trend points={points.filter(({ columns }) => columns > 0)} />}
        </Answer>
      )}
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
              <i style={{ height: `${(100 * traced) / columns}%` }} />
            </ViewLink>
          );
        })}
      </div>
      <div className="item-head">
        {[first, last].map(({ at, traced, columns }) => (
          <small key={at}>
            {percent(traced, columns)} on {timeText(at).slice(0, 10)}
          </small>
        ))}
      </div>
    </figure>
  );
}
