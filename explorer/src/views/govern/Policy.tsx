import { ShieldCheck } from "lucide-react";
import { ALL, useAnswer } from "../../api/questions";
import { useView } from "../../model/location";
import type { Place, Ref } from "../../model/names";
import { type Paint, strokesAlong } from "../../model/paint";
import { subjectOf } from "../../model/view";
import { count, words } from "../../model/wording";
import { Badge, ToneBadge } from "../../ui/Badge";
import { Footnote } from "../../ui/Footnote";
import { RefLink } from "../../ui/Links";
import { Answer, Empty, Warnings } from "../../ui/Notices";
import { List } from "../../ui/Section";
import { Tally } from "../../ui/Tally";
import { Worded } from "../../ui/Worded";
import { Focus } from "../Focus";
import { usePaintOf } from "../painting";
import { SignOffs } from "./SignOffs";
import { Way } from "./Way";

const TONES = { fail: "violates", unknown: "unknown", pass: "complies" } as const;
const VERDICTS = ["fail", "unknown", "pass"] as const;
type Verdict = (typeof VERDICTS)[number];

interface Result extends Omit<Ref, "dataset"> {
  dataset: string | null;
  rule: string;
  requirement: string;
  verdict: Verdict;
  severity: "error" | "warn";
  message: string;
  owners: string[];
  route: Ref[];
  place: Place | null;
}

interface Judgement {
  verdict: Verdict | "none";
  counts: Record<Verdict, number>;
  rules: { name: string; risk: string | null; datasets: number; verdict: Verdict; place: Place | null }[];
  /** Worst first. */
  results: Result[];
  warnings: string[];
}

const refOf = ({ dataset, namespace, column }: Result): Ref | null =>
  dataset ? { dataset, namespace, column } : null;

function paintJudgement({ results }: Judgement): Paint {
  const judged = results.flatMap((result) => {
    const ref = refOf(result);
    return ref ? [{ ref, tone: TONES[result.verdict] }] : [];
  });
  const paths = results.filter(({ verdict }) => verdict !== "pass");
  return {
    marks: [...judged, ...paths.flatMap(({ route }) => route.map((ref) => ({ ref, tone: "path" as const })))],
    strokes: paths.flatMap(({ route, verdict }) => strokesAlong(route, TONES[verdict])),
    around: "focus",
  };
}

export function PolicyPanel() {
  const view = useView();
  const policy = useAnswer<Judgement>("policy", { ...subjectOf(view), limit: ALL });
  usePaintOf(policy, paintJudgement);
  return (
    <>
      <Focus title="Does it meet the policy?" />
      <Answer to={policy}>
        {({ verdict, counts, rules, results, warnings }) => (
          <>
            <Warnings of={warnings} />
            {verdict === "none" ? (
              <Empty icon={ShieldCheck} title="No policy is recorded">
                Write <code>lineage-policy.yaml</code>, then run <code>lineage scan</code>.
              </Empty>
            ) : results.length ? (
              <Tally
                cells={VERDICTS.map((each) => ({ tone: TONES[each], total: counts[each], noun: "check" }))}
              />
            ) : (
              <p className="muted">No rule applies to it.</p>
            )}
            <Results title="Fails" results={results.filter((result) => result.verdict === "fail")} />
            <Results title="Cannot tell" results={results.filter((result) => result.verdict === "unknown")} />
            <SignOffs />
            <Rules rules={view.dataset ? rules.filter(({ datasets }) => datasets > 0) : rules} />
            {view.dataset && (
              <Results title="Passes" results={results.filter((result) => result.verdict === "pass")} />
            )}
          </>
        )}
      </Answer>
    </>
  );
}

function Results({ title, results }: { title: string; results: Result[] }) {
  return (
    <List title={title} items={results}>
      {(result) => {
        const ref = refOf(result);
        return (
          <>
            <div className="item-head">
              {ref ? <RefLink to={ref} here /> : <b>{result.rule}</b>}
              {result.severity === "warn" && result.verdict !== "pass" && <Badge hue="amber">warning</Badge>}
              <Badge>{words(result.requirement)}</Badge>
            </div>
            <p>
              <Worded text={result.message} />
            </p>
            <Way path={result.route} />
            <Footnote place={result.place} facts={[result.rule, ...result.owners]} />
          </>
        );
      }}
    </List>
  );
}

function Rules({ rules }: Pick<Judgement, "rules">) {
  return (
    <List title="Rules" items={rules}>
      {(rule) => (
        <>
          <div className="item-head">
            <b>{rule.name}</b>
            <ToneBadge tone={TONES[rule.verdict]} />
          </div>
          {rule.risk && <p>{rule.risk}</p>}
          <Footnote place={rule.place} facts={[count(rule.datasets, "dataset")]} />
        </>
      )}
    </List>
  );
}
