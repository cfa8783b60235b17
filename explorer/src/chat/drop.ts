import { useEffect, useEffectEvent, useState } from "react";

/** Takes files and folders that are dropped anywhere on the page. Returns whether some are held over it. */
export function useDrop(onFiles: (files: File[]) => void): boolean {
  const [depth, setDepth] = useState(0);
  const onDrag = useEffectEvent(async (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "dragenter") setDepth((depth) => depth + 1);
    if (event.type === "dragleave") setDepth((depth) => Math.max(0, depth - 1));
    if (event.type !== "drop") return;
    setDepth(0);
    const found = [...event.dataTransfer.items].map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : file ? [file] : [];
    });
    onFiles((await Promise.all(found)).flat());
  });
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["dragenter", "dragleave", "dragover", "drop"] as const) {
      addEventListener(type, (event) => onDrag(event), { signal: stop.signal });
    }
    return () => stop.abort();
  }, []);
  return depth > 0;
}

/** Each file is named by its path. Hidden ones, such as .git and .env, stay on the user's machine. */
async function filesUnder(entry: FileSystemEntry): Promise<File[]> {
  if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  const files: File[] = [];
  for (let batch = await next(); batch.length; batch = await next()) {
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  return files;
}
