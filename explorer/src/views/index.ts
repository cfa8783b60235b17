import "./views.css";
import {
  Activity,
  Download,
  FileSearch,
  GitCompareArrows,
  History,
  type LucideIcon,
  Route,
  ShieldCheck,
  Zap,
} from "lucide-react";
import type { ComponentType } from "react";
import type { View } from "../model/view";
import { AiPanel } from "./audit/Ai";
import { EntityPanel } from "./audit/Entity";
import { EvidencePanel } from "./audit/Evidence";
import { ComparePanel } from "./Compare";
import { ExportPanel } from "./Export";
import { GapMapPanel } from "./govern/GapMap";
import { PolicyPanel } from "./govern/Policy";
import { ReviewPanel } from "./govern/Review";
import { SensitivePanel } from "./govern/Sensitive";
import { HistoryPanel } from "./history/History";
import { ImpactPanel } from "./impact/Impact";
import { StatusPanel } from "./Status";
import { TracePanel } from "./trace/Trace";

interface SideView {
  /** Its `view` in the URL. */
  id: string;
  label: string;
  /** Fills the side panel, and calls `usePaint` to say what the graph shows. */
  Panel: ComponentType;
}

/** A place in the top bar, with a number key. It opens its first view, and the panel offers the others. */
interface Tab {
  label: string;
  icon: LucideIcon;
  views: [SideView, ...SideView[]];
}

const alone = (icon: LucideIcon, view: SideView): Tab => ({ label: view.label, icon, views: [view] });

const TRACE = alone(Route, { id: "trace", label: "Trace", Panel: TracePanel });

export const TABS: Tab[] = [
  TRACE,
  alone(Zap, { id: "impact", label: "Impact", Panel: ImpactPanel }),
  alone(GitCompareArrows, { id: "compare", label: "Compare", Panel: ComparePanel }),
  alone(History, { id: "history", label: "History", Panel: HistoryPanel }),
  alone(Activity, { id: "status", label: "Status", Panel: StatusPanel }),
  {
    label: "Govern",
    icon: ShieldCheck,
    views: [
      { id: "sensitive", label: "Sensitive data", Panel: SensitivePanel },
      { id: "policy", label: "Policy", Panel: PolicyPanel },
      { id: "gaps", label: "Gaps", Panel: GapMapPanel },
      { id: "review", label: "Review", Panel: ReviewPanel },
    ],
  },
  {
    label: "Audit",
    icon: FileSearch,
    views: [
      { id: "evidence", label: "Evidence", Panel: EvidencePanel },
      { id: "ai", label: "AI provenance", Panel: AiPanel },
      { id: "entity", label: "Records", Panel: EntityPanel },
    ],
  },
  alone(Download, { id: "export", label: "Export", Panel: ExportPanel }),
];

export const tabOf = (view: View) =>
  TABS.find(({ views }) => views.some(({ id }) => id === view.view)) ?? TRACE;

export const sideViewOf = (view: View) =>
  tabOf(view).views.find(({ id }) => id === view.view) ?? TRACE.views[0];
