import {
  Ban,
  CircleHelp,
  CircleMinus,
  CirclePlus,
  CircleX,
  Diamond,
  Equal,
  EqualApproximately,
  EyeOff,
  Hash,
  Hourglass,
  type LucideIcon,
  Pencil,
  ShieldAlert,
  ShieldCheck,
  ShieldX,
  Sparkles,
  Square,
  Tag,
  TriangleAlert,
  Unplug,
  UserCheck,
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
  tagged: ["tagged", Tag, "violet"],
  sensitive: ["reached", ShieldAlert, "violet"],
  pseudonymous: ["pseudonymous", Hash, "teal"],
  maybe: ["may reach", CircleHelp, "amber"],
  masked: ["masked", EyeOff, "green"],
  violates: ["fails", ShieldX, "red"],
  complies: ["passes", ShieldCheck, "green"],
  blind: ["blind spot", Unplug, "amber"],
  found: ["has rows", UserCheck, "blue"],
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

export type NamedTone = keyof typeof TONES;

export const ToneBadge = ({ tone }: { tone: NamedTone }) => badgeOf(TONES[tone]);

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
