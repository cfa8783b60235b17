import "./views.css";
import {
  Activity,
  Download,
  GitCompareArrows,
  History,
  ListChecks,
  type LucideIcon,
  Route,
  Zap,
} from "lucide-react";
import type { ComponentType } from "react";
import type { View } from "../model/view";
import { ComparePanel } from "./Compare";
import { ExportPanel } from "./Export";
import { HistoryPanel } from "./history/History";
import { ImpactPanel } from "./impact/Impact";
import { ReviewPanel } from "./Review";
import { StatusPanel } from "./Status";
import { TracePanel } from "./trace/Trace";

export interface SideView {
  /** Its `view` in the URL. */
  id: string;
  label: string;
  icon: LucideIcon;
  /** Fills the side panel, and calls `usePaint` to say what the graph shows. */
  Panel: ComponentType;
}

const TRACE: SideView = { id: "trace", label: "Trace", icon: Route, Panel: TracePanel };

/** A view that is listed here has a tab, a number key and a URL. */
export const VIEWS: SideView[] = [
  TRACE,
  { id: "impact", label: "Impact", icon: Zap, Panel: ImpactPanel },
  { id: "compare", label: "Compare", icon: GitCompareArrows, Panel: ComparePanel },
  { id: "history", label: "History", icon: History, Panel: HistoryPanel },
  { id: "status", label: "Status", icon: Activity, Panel: StatusPanel },
  { id: "review", label: "Review", icon: ListChecks, Panel: ReviewPanel },
  { id: "export", label: "Export", icon: Download, Panel: ExportPanel },
];

export const sideViewOf = (view: View) => VIEWS.find(({ id }) => id === view.view) ?? TRACE;
