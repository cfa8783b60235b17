import {
  Bot,
  Box,
  Boxes,
  Brain,
  ChartColumn,
  Columns3,
  DatabaseZap,
  Eye,
  FileText,
  Gauge,
  Globe,
  Layers,
  LayoutDashboard,
  type LucideIcon,
  Megaphone,
  Radio,
  Table2,
} from "lucide-react";
import { words } from "../model/wording";

const ICONS: Record<string, LucideIcon> = {
  column: Columns3,
  table: Table2,
  view: Eye,
  file: FileText,
  topic: Radio,
  api: Globe,
  metric: Gauge,
  semantic_model: Boxes,
  exposure: Megaphone,
  chart: ChartColumn,
  dashboard: LayoutDashboard,
  ml_model: Brain,
  feature_set: Layers,
  vector_index: DatabaseZap,
  agent: Bot,
};

export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS[kind] ?? Box;
  return <Icon className="kind" role="img" aria-label={words(kind)} />;
}
