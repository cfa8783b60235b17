import {
  Ban,
  CircleHelp,
  CircleMinus,
  CirclePlus,
  CircleX,
  Diamond,
  Equal,
  EqualApproximately,
  Hourglass,
  type LucideIcon,
  Pencil,
  Sparkles,
  Square,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Dataset, State } from "../model/lineage";
import type { Tone } from "../model/paint";
import { count } from "../model/wording";

export type Hue = "red" | "amber" | "green" | "violet" | "teal" | "blue" | "grey";
type Look = [label: string, icon: LucideIcon, hue: Hue];

const TONES: Record<Exclude<Tone, "path">, Look> = {
  fails: ["will fail", CircleX, "red"],
  changes: ["will change", EqualApproximately, "red"],
  unknown: ["unknown", CircleHelp, "amber"],
  blocked: ["blocked", Ban, "grey"],
  added: ["added", CirclePlus, "green"],
  removed: ["removed", CircleMinus, "red"],
  edited: ["changed", Pencil, "amber"],
  a: ["only A", Square, "violet"],
  b: ["only B", Diamond, "teal"],
  both: ["shared", Equal, "grey"],
};

const STATES: Record<State, Look> = {
  broken: ["broken", CircleX, "red"],
  failed_check: ["failed test", CircleX, "red"],
  late: ["late", Hourglass, "red"],
  stale: ["stale", Hourglass, "amber"],
  warning: ["warning", TriangleAlert, "amber"],
  unknown: ["age unknown", CircleHelp, "grey"],
};

export function Badge({
  hue = "grey",
  icon: Icon,
  children,
}: {
  hue?: Hue;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span className="badge" data-hue={hue}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

const badgeOf = ([label, icon, hue]: Look) => (
  <Badge hue={hue} icon={icon}>
    {label}
  </Badge>
);

export const ToneBadge = ({ tone }: { tone: keyof typeof TONES }) => badgeOf(TONES[tone]);

export const StateBadge = ({ state }: { state: State }) => badgeOf(STATES[state]);

export const InferredBadge = () => badgeOf(["inferred", Sparkles, "violet"]);

export function ToneIcon({ tone }: { tone: Tone }) {
  if (tone === "path") return <i className="dot" role="img" aria-label="on the path" />;
  const [label, Icon] = TONES[tone];
  return <Icon role="img" aria-label={label} />;
}

/** All that makes a dataset less than trustworthy. */
export function Health({ node }: { node: Dataset }) {
  return (
    <>
      {node.state && <StateBadge state={node.state} />}
      {node.gaps > 0 && badgeOf([count(node.gaps, "gap"), Unplug, "amber"])}
      {node.inferred && <InferredBadge />}
    </>
  );
}
