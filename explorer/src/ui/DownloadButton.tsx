import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { download, type Params } from "../api/client";
import { Failure } from "./Notices";

interface Props {
  path: string;
  params: Params;
  /** Makes it a POST, for what must not be in an address. */
  body?: object;
  filename: string;
  title?: string;
}

export function DownloadButton({ path, params, body, filename, title }: Props) {
  const saving = useMutation({ mutationFn: () => download(path, { params, body }, filename), gcTime: 0 });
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
