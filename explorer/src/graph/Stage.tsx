import { ReactFlowProvider } from "@xyflow/react";
import { Clock, Waypoints } from "lucide-react";
import { go, useView } from "../model/location";
import { count, timeText } from "../model/wording";
import { Empty } from "../ui/Notices";
import { Canvas } from "./Canvas";
import { Legend } from "./Legend";
import { useScene } from "./scene";

/** The graph, with all that floats over it. */
export function Stage() {
  const view = useView();
  const { scene, error, busy } = useScene();
  const size = scene?.graph.nodes.length ?? 0;
  return (
    <section className="stage" aria-label="Graph" aria-busy={busy}>
      {error ? (
        <Empty icon={Waypoints} title="Nothing to draw">
          {error.message}
        </Empty>
      ) : scene && size === 0 ? (
        <Empty icon={Waypoints} title="No lineage here yet">
          Run <code>lineage scan</code>, materialize an asset, or drop SQL files on this page.
        </Empty>
      ) : (
        scene && (
          <ReactFlowProvider>
            <Canvas scene={scene} />
            <Legend />
          </ReactFlowProvider>
        )
      )}
      <div className="stage-notes" role="status">
        {view.at && (
          <p className="float past">
            <Clock /> As it was at {timeText(view.at)}
            <button type="button" className="link" onClick={() => go({ at: undefined, since: undefined })}>
              Back to now
            </button>
          </p>
        )}
        {!error && scene?.graph.truncated && (
          <p className="float">
            Only the nearest {count(size, "dataset")} are drawn. Use + on a node for more.
          </p>
        )}
      </div>
    </section>
  );
}
