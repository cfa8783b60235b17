import "./app.css";
import { useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { refresh } from "../api/cache";
import { locked } from "../api/client";
import { useInfo } from "../api/questions";
import { Chat } from "../chat/Chat";
import { Stage } from "../graph/Stage";
import { go, useView } from "../model/location";
import { type Ref, shortName } from "../model/names";
import { focusOn } from "../model/view";
import { ViewLink } from "../ui/Links";
import { Search } from "../ui/Search";
import { useShortcuts } from "../ui/shortcuts";
import { sideViewOf, tabOf } from "../views";
import { Boundary } from "./Boundary";
import { usePreference } from "./preferences";
import { TokenGate } from "./TokenGate";
import { TopBar } from "./TopBar";

export function App() {
  const reason = locked.useValue();
  return reason ? <TokenGate wrong={reason === "wrong"} /> : <Workspace />;
}

function Workspace() {
  const view = useView();
  const { id, label, Panel } = sideViewOf(view);
  const chat = usePreference("chat", innerWidth >= 1200);
  const [panelShown, setPanelShown] = useState(true);
  useFreshAnswers();
  useShortcuts({
    c: () => {
      flushSync(() => chat[1](true));
      document.getElementById("question")?.focus();
    },
    g: () => document.querySelector<HTMLElement>("[data-stop][tabindex='0']")?.focus({ preventScroll: true }),
  });
  const pick = (ref: Ref) => {
    go({ q: undefined }, true);
    go({ ...focusOn(ref), view: id === "review" ? undefined : view.view });
  };
  const name =
    view.dataset &&
    (view.namespace === undefined && !view.column
      ? view.dataset
      : shortName({ dataset: view.dataset, namespace: null, column: view.column }));
  return (
    <div className="app">
      <title>{[name, label, "Lineage"].filter(Boolean).join(" · ")}</title>
      <TopBar chat={chat} panel={[panelShown, setPanelShown]} />
      <Chat hidden={!chat[0]} onNeeded={() => chat[1](true)} />
      <main>
        <Stage />
        <aside className="panel" aria-label={label} hidden={!panelShown}>
          <Siblings />
          <div className="panel-body" key={`${id} ${view.dataset} ${view.column}`}>
            <Boundary>
              <Panel />
            </Boundary>
          </div>
        </aside>
      </main>
      {view.q !== undefined && (
        <Search initial={view.q} onPick={pick} onClose={() => go({ q: undefined }, true)} />
      )}
    </div>
  );
}

/** The views that share the current tab. */
function Siblings() {
  const view = useView();
  const { label, views } = tabOf(view);
  if (views.length < 2) return null;
  return (
    <nav className="siblings" aria-label={label}>
      {views.map(({ id, label }) => (
        <ViewLink key={id} change={{ view: id }} aria-current={id === view.view ? "page" : undefined}>
          {label}
        </ViewLink>
      ))}
    </nav>
  );
}

/** Asks everything again when a run or a scan has changed the lineage. */
function useFreshAnswers() {
  const revision = useInfo().data?.revision;
  const seen = useRef(revision);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== revision) refresh();
    seen.current = revision;
  }, [revision]);
}
