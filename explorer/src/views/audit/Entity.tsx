import { useQuery } from "@tanstack/react-query";
import { UserSearch } from "lucide-react";
import { useState } from "react";
import { json } from "../../api/client";
import { scopeOf } from "../../api/questions";
import { usePaint } from "../../graph/scene";
import { go, useView } from "../../model/location";
import { NO_PAINT } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { Choice } from "../../ui/Choice";
import { DownloadButton } from "../../ui/DownloadButton";
import { Answer, Empty } from "../../ui/Notices";
import { Focus } from "../Focus";
import { usePaintOf } from "../painting";
import { paintVersions, type Versions, VersionsOf } from "./Versions";
import { paintWhereabouts, type Whereabouts, WhereaboutsOf } from "./Whereabouts";

const DIRECTIONS = { up: "Where it came from", down: "Where it went" };

/** The key names a person, so it lives in this component alone: in no URL, browser storage or chat. */
export function EntityPanel() {
  const view = useView();
  const [key, setKey] = useState("");
  const direction = view.direction === "down" ? "down" : "up";
  if (!view.dataset) {
    return (
      <>
        <Unasked />
        <Empty icon={UserSearch} title="Why are there three versions of this customer?">
          Click a key column, or press <kbd>/</kbd> to find one.
        </Empty>
      </>
    );
  }
  return (
    <>
      <Focus />
      <Choice
        label="Direction"
        value={direction}
        options={DIRECTIONS}
        onChange={(direction) => go({ direction })}
      />
      <form
        className="actions"
        autoComplete="off"
        onSubmit={(event) => {
          event.preventDefault();
          setKey(event.currentTarget.querySelector("input")?.value.trim() ?? "");
        }}
      >
        <input
          aria-label="Key"
          placeholder={`A value of ${view.column ?? "its key"}`}
          required
          spellCheck={false}
        />
        <button type="submit" className="button primary">
          Look up
        </button>
      </form>
      <small>
        Rows are read from the warehouse as it is now, and never stored. The key is not in this page's
        address.
      </small>
      {!key ? <Unasked /> : direction === "up" ? <Upstream value={key} /> : <Downstream value={key} />}
    </>
  );
}

function Unasked() {
  usePaint(NO_PAINT);
  return null;
}

function useRows<T>(key: string, direction: "up" | "down") {
  const view = useView();
  const [params, body] = [scopeOf(view), { ...subjectOf(view), key, direction }];
  return useQuery({
    queryKey: ["entity", params, body],
    queryFn: ({ signal }) => json<T>("entity", { params, body, signal }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
}

function Upstream({ value }: { value: string }) {
  const rows = useRows<Versions>(value, "up");
  usePaintOf(rows, paintVersions);
  return <Answer to={rows}>{(versions) => <VersionsOf versions={versions} />}</Answer>;
}

function Downstream({ value }: { value: string }) {
  const view = useView();
  const rows = useRows<Whereabouts>(value, "down");
  usePaintOf(rows, paintWhereabouts);
  return (
    <Answer to={rows}>
      {(whereabouts) => (
        <>
          <DownloadButton
            path="audit"
            params={scopeOf(view)}
            body={{ ...subjectOf(view), key: value }}
            title="Subject access pack"
            filename="subject-access.html"
          />
          <WhereaboutsOf whereabouts={whereabouts} />
        </>
      )}
    </Answer>
  );
}
