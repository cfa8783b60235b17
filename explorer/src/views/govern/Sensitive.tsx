import { Tag } from "lucide-react";
import { useCallback } from "react";
import { ALL, useAnswer, useFocus } from "../../api/questions";
import { groupBy } from "../../model/grouping";
import { go, useView } from "../../model/location";
import { idOf, keyOf, type Ref, shortName } from "../../model/names";
import { count } from "../../model/wording";
import { ToneBadge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { RefLink, ViewLink } from "../../ui/Links";
import { Answer, Caution, Empty, Failure, Warnings } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Select } from "../../ui/Select";
import { cellOf, Tally } from "../../ui/Tally";
import { Focus } from "../Focus";
import { usePaintOf } from "../painting";
import { paintSpread, type Reached, type Spread, spreadAt, toneOf } from "./spread";
import { Way } from "./Way";

interface Tags {
  tags: { tag: string; columns: number; datasets: number }[];
  suggestions: Ref[];
}

export function SensitivePanel() {
  const view = useView();
  const tag = view.tag ?? "pii";
  const focus = useFocus();
  const subject = focus.data?.subject;
  const tags = useAnswer<Tags>("tags", { limit: ALL }).data;
  const spread = useAnswer<Spread>("tags/reach", { tag, limit: ALL });
  const paint = useCallback((whole: Spread) => paintSpread(whole, subject), [subject]);
  usePaintOf(spread, paint);
  return (
    <>
      <Focus title="Where does sensitive data go?" />
      <Select
        label="Tag"
        value={tag}
        options={tags?.tags.map(({ tag }) => [tag, tag]) ?? []}
        onChange={(tag) => go({ tag })}
      />
      {tags && tags.suggestions.length > 0 && (
        <Caution>
          Likely PII that nobody tagged is not followed.{" "}
          <ViewLink change={{ view: "review" }}>Review {count(tags.suggestions.length, "column")}</ViewLink>
        </Caution>
      )}
      <Failure error={focus.error} />
      {(subject || !view.dataset) && (
        <Answer to={spread}>
          {(whole) => <Places spread={spreadAt(whole, subject)} narrowed={Boolean(subject)} />}
        </Answer>
      )}
    </>
  );
}

function Places({ spread, narrowed }: { spread: Spread; narrowed: boolean }) {
  const { tag, tagged, places, stops, warnings } = spread;
  const doubtful = places.filter((place) => toneOf(place) === "maybe");
  const certain = places.filter((place) => !["maybe", "tagged"].includes(toneOf(place)));
  return (
    <>
      <Warnings of={warnings} />
      {narrowed && tagged.length > 0 && (
        <small>The tagged fields that get here, everywhere that they go, and every gap.</small>
      )}
      {tagged.length ? (
        <Tally cells={[cellOf("tagged", tagged), cellOf("sensitive", certain), cellOf("maybe", doubtful)]} />
      ) : (
        <Empty
          icon={Tag}
          title={narrowed ? `No field tagged ${tag} is known to get here` : `Nothing is tagged ${tag}`}
        >
          Tags come from dbt, Dagster, contracts and <code>lineage.yaml</code>.
        </Empty>
      )}
      <List title="Tagged" items={[...groupBy(tagged, idOf).values()]}>
        {(refs) => (
          <>
            {refs.map((ref) => (
              <RefLink key={keyOf(ref)} to={ref} here />
            ))}
            <Footnote facts={[...new Set(refs.map(({ by }) => `by ${by}`))]} />
          </>
        )}
      </List>
      <Arrivals title="May reach, through a gap" places={doubtful} />
      <Arrivals title="Reaches" places={certain} />
      <List title="Stops at" items={stops}>
        {(stop) => (
          <>
            <div className="item-head">
              <RefLink to={stop} />
              <ToneBadge tone="masked" />
            </div>
            <p>{stop.reason}</p>
            <Footnote facts={[`from ${shortName(stop.source)}`]} />
          </>
        )}
      </List>
    </>
  );
}

function Arrivals({ title, places }: { title: string; places: Reached[] }) {
  return (
    <List title={title} items={[...groupBy(places, idOf).values()]}>
      {(mine) => (
        <>
          {mine.map((place, index) => (
            <div key={index} className="change">
              <div className="item-head">
                <RefLink to={place} />
                {place.form === "pseudonymous" && <ToneBadge tone="pseudonymous" />}
              </div>
              {!place.certain && <p className="warn">{place.reason}</p>}
              <Way path={place.route} />
            </div>
          ))}
          <Footnote place={mine[0]?.place} facts={mine[0]?.owners} />
        </>
      )}
    </List>
  );
}
