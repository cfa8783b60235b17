import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { download, type Params } from "../api/client";
import { Failure } from "./Notices";

export function DownloadButton(props: { path: string; params: Params; filename: string; title?: string }) {
  const { path, params, filename, title } = props;
  const saving = useMutation({ mutationFn: () => download(path, params, filename) });
  return (
    <>
      <button type="button" className="download" disabled={saving.isPending} onClick={() => saving.mutate()}>
        <Download />
        <span>
          <b>{title ?? filename}</b>
          {title && <small>{filename}</small>}
        </span>
      </button>
      <Failure error={saving.error} />
    </>
  );
}
