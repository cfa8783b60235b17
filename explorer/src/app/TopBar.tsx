import { Keyboard, Moon, PanelLeft, PanelRight, Search, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { go, useView } from "../model/location";
import { IconButton } from "../ui/IconButton";
import { ViewLink } from "../ui/Links";
import { useShortcuts } from "../ui/shortcuts";
import { TABS, tabOf } from "../views";
import { Keys } from "./Keys";
import logo from "./logo.svg";
import { usePreference } from "./preferences";

type Switch = readonly [boolean, (shown: boolean) => void];

export function TopBar({
  chat: [chatShown, showChat],
  panel: [panelShown, showPanel],
}: {
  chat: Switch;
  panel: Switch;
}) {
  const current = tabOf(useView());
  const [dark, setDark] = usePreference("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  const [help, setHelp] = useState(false);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }, [dark]);
  const search = () => go({ q: "" }, true);
  useShortcuts({
    "/": search,
    "mod+k": search,
    "?": () => setHelp(true),
    t: () => setDark(!dark),
    ...Object.fromEntries(TABS.map(({ views }, index) => [index + 1, () => go({ view: views[0].id })])),
  });
  return (
    <header className="topbar">
      <div className="brand">
        <a href="./">
          <img src={logo} alt="" width="24" height="24" />
          <h1>Lineage</h1>
        </a>
        <IconButton
          icon={PanelLeft}
          label={chatShown ? "Hide the chat" : "Show the chat"}
          onClick={() => showChat(!chatShown)}
        />
      </div>
      <button type="button" className="search-button" aria-label="Search" onClick={search}>
        <Search />
        <span className="clip">Search datasets and columns</span>
        <kbd>/</kbd>
      </button>
      <nav aria-label="Views" onClickCapture={() => showPanel(true)}>
        {TABS.map(({ label, icon: Icon, views }) => (
          <ViewLink
            key={label}
            change={{ view: views[0].id }}
            title={label}
            aria-current={label === current.label ? "page" : undefined}
          >
            <Icon />
            <span>{label}</span>
          </ViewLink>
        ))}
      </nav>
      <IconButton icon={Keyboard} label="Keyboard" onClick={() => setHelp(true)} />
      <IconButton
        icon={dark ? Sun : Moon}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={() => setDark(!dark)}
      />
      <IconButton
        icon={PanelRight}
        label={panelShown ? "Hide the panel" : "Show the panel"}
        onClick={() => showPanel(!panelShown)}
      />
      {help && <Keys onClose={() => setHelp(false)} />}
    </header>
  );
}
